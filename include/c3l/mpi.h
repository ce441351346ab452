/* Fleets and sparse systems spread over MPI's ranks, in libc3l_mpi. Each rank adds and holds its
 * own subsystems, of which it may have none, and the c3l_allocation_solve calls are collective.
 *
 * MPI must be initialised, and c3l calls it only from the calling thread. Each function has a twin,
 * ending in _f, that takes the communicator as Fortran holds it. */
#ifndef C3L_MPI_H
#define C3L_MPI_H

#include <c3l/fleet.h>
#include <c3l/sparse.h>
#include <mpi.h>

/* As c3l_context_create, but collective, so that ranks on one node keep out of each other's way:
 * they share out the cores that they have in common, unless OMP_NUM_THREADS is set, and "cuda"
 * picks a GPU by the rank within the node. So does "auto" on a node that has any. It may fail on
 * some ranks only. */
C3L_API c3l_status c3l_mpi_context_create(MPI_Comm comm, const char *device, c3l_context **context);
C3L_API c3l_status c3l_mpi_context_create_f(MPI_Fint comm, const char *device,
                                            c3l_context **context);

/* This rank's part of a fleet, empty. `comm` is borrowed, and must outlive the fleet. */
C3L_API c3l_status c3l_mpi_fleet_create(MPI_Comm comm, c3l_context *context, c3l_fleet **fleet);
C3L_API c3l_status c3l_mpi_fleet_create_f(MPI_Fint comm, c3l_context *context, c3l_fleet **fleet);

/* Collective. Makes the model this rank's part of one system, as c3l_model_set_part describes, with
 * the states in the order of the ranks. `comm` is borrowed, and must outlive the system. */
C3L_API c3l_status c3l_mpi_model_spread(MPI_Comm comm, c3l_model *model, int64_t own_states);
C3L_API c3l_status c3l_mpi_model_spread_f(MPI_Fint comm, c3l_model *model, int64_t own_states);

/* Collective, to follow calls that may fail on some ranks only, such as c3l_fleet_add. Returns the
 * status of the first rank that failed, whose context has the message, or C3L_OK. Unless it is
 * NULL, `rank` receives that rank, or -1. */
C3L_API c3l_status c3l_mpi_agree(MPI_Comm comm, c3l_status status, int *rank);
C3L_API c3l_status c3l_mpi_agree_f(MPI_Fint comm, c3l_status status, int *rank);

#endif

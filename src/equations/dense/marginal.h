/* The modes of a matrix that round-off cannot tell from the unit circle or, in continuous time, the
 * imaginary axis. All of this is on the host. */
#ifndef C3L_EQUATIONS_DENSE_MARGINAL_H
#define C3L_EQUATIONS_DENSE_MARGINAL_H

#include "linalg/complex_schur.h"

/* The labels of eigenvalues. Marginal ones are in clusters, which are numbered from 0. */
enum { STABLE_MODE = -2, UNSTABLE_MODE = -1 };

typedef struct spectrum {
    complex_schur form;
    int64_t clusters;
} spectrum;

/* The form's size is NaN on failure. */
spectrum classify_modes(backend *host, matrix A, bool continuous);

/* The marginal modes that H does not see: the largest invariant subspace of theirs on which H is 0
 * but for the round-off of entries as large as those of `terms` terms'. Its basis is in the form's
 * units. */
complex_matrix unseen_marginal_modes(backend *host, spectrum modes, matrix H, matrix terms);

/* Whether B reaches every mode that is marginal or unstable. */
bool reaches_lasting_modes(backend *host, spectrum modes, matrix B);

/* An entry's round-off, over the size of the terms that sum to it. */
#define ENTRY_ROUND_OFF 0x1p-50

#endif

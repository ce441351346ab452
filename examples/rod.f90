! Heat along a rod of 3000 cells, driven at one end, as a sparse model in continuous time.
program rod
    use, intrinsic :: iso_fortran_env, only: real64
    use c3l
    implicit none
    integer, parameter :: n = 3000
    integer :: i
    real(real64) :: prior, loss
    type(c3l_context) :: context
    type(c3l_model) :: model
    type(c3l_system) :: system
    type(c3l_steady) :: steady
    type(c3l_bound) :: bound

    call check(c3l_context_create('auto', context))
    call check(c3l_model_create(context, model))
    ! The diagonal, and the entries under and over it.
    call check(c3l_model_set_sparse(model, 'A', n, n, C3L_COORDINATES, 1, &
                                    [(i, i=1, n), (i, i=2, n), (i, i=1, n - 1)], &
                                    [(i, i=1, n), (i, i=1, n - 1), (i, i=2, n)], &
                                    [(-2, i=1, n), (1, i=1, 2*n - 2)]))
    call check(c3l_model_set_sparse(model, 'noise_input', n, 1, C3L_COORDINATES, 1, [1], [1], [1]))
    call check(c3l_model_set_sparse(model, 'C', 1, n, C3L_COORDINATES, 1, [1], [5], [1]))
    call check(c3l_model_set_array(model, 'Q', 1))
    call check(c3l_model_set_array(model, 'R', 1e-3_real64))
    call check(c3l_model_set_array(model, 'sample_every', 1))
    call check(c3l_system_create_from_model(model, system))
    call check(c3l_steady_solve(system, steady=steady))
    call check(c3l_bound_solve(steady, 2.0_real64, bound))
    call check(c3l_steady_get_number(steady, 'loss_prior', prior))
    call check(c3l_bound_get_number(bound, 'loss_bound', loss))
    print '(2(a, f10.8))', 'prior loss ', prior, ', bound ', loss

    call c3l_bound_destroy(bound)
    call c3l_steady_destroy(steady)
    call c3l_system_destroy(system)
    call c3l_model_destroy(model)
    call c3l_context_destroy(context)

contains

    subroutine check(status)
        integer, intent(in) :: status
        character(:), allocatable :: message
        if (status == C3L_OK) return
        message = c3l_context_message(context)
        error stop message
    end subroutine

end program

! The optimal force u = -K x on a cart of mass 2, whose state x is its position and velocity:
! E dx/dt = A x + B u, at a cost of x'x + u^2. K is (1, sqrt 5).
program regulator_example
    use, intrinsic :: iso_fortran_env, only: real64
    use c3l
    implicit none
    real(real64), parameter :: E(2, 2) = reshape([1, 0, 0, 2], [2, 2]), A(2, 2) = reshape([0, 0, 1, 0], [2, 2])
    real(real64) :: X(2, 2), K(1, 2)
    type(c3l_context) :: context
    type(c3l_model) :: model

    call check(c3l_context_create('auto', context))
    call check(c3l_model_create(context, model))
    call check(c3l_model_set_array(model, 'descriptor', E))
    call check(c3l_model_set_array(model, 'A', A))
    call check(c3l_model_set_array(model, 'B', [0, 1]))
    call check(c3l_model_set_array(model, 'Q', 1))
    call check(c3l_model_set_array(model, 'R', 1))
    call check(c3l_model_solve_care(model, X=X, K=K))
    print '(a, 2(1x, f0.8))', 'gain', K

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

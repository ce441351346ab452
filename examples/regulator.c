/* The optimal force u = -K x on a cart of mass 2, whose state x is its position and velocity:
 * E dx/dt = A x + B u, at a cost of x'x + u^2. K is (1, sqrt 5). */
#include <c3l/c3l.h>
#include <stdio.h>

int main(void) {
    const double E[2][2] = {{1, 0}, {0, 2}}, A[2][2] = {{0, 1}, {0, 0}}, B[2] = {0, 1}, one = 1;
    double X[2][2] = {{0}}, K[2] = {0};
    c3l_array none = c3l_array_none();
    c3l_context *context = NULL;
    c3l_model *model = NULL;
    int failed = c3l_context_create("auto", &context) || c3l_model_create(context, &model) ||
                 c3l_model_set_array(model, "descriptor", c3l_array_row_major(E[0], 2, 2, 2)) ||
                 c3l_model_set_array(model, "A", c3l_array_row_major(A[0], 2, 2, 2)) ||
                 c3l_model_set_array(model, "B", c3l_array_vector(B, 2)) ||
                 c3l_model_set_array(model, "Q", c3l_array_scalar(&one)) ||
                 c3l_model_set_array(model, "R", c3l_array_scalar(&one)) ||
                 c3l_model_solve_care(model, NULL, c3l_array_row_major(X[0], 2, 2, 2),
                                      c3l_array_row_major(K, 1, 2, 2), none, none, none);
    if (failed)
        (void)fprintf(stderr, "%s\n", c3l_context_message(context));
    else
        printf("gain %.8f %.8f\n", K[0], K[1]);
    c3l_model_destroy(model);
    c3l_context_destroy(context);
    return failed;
}

/* Cayley's transform z = (pole + s) / (pole - s) maps the left half plane into the unit disc. It
 * turns a continuous equation into a discrete one that has the same solution. */
#ifndef C3L_EQUATIONS_DENSE_CAYLEY_H
#define C3L_EQUATIONS_DENSE_CAYLEY_H

#include "equations/dense/riccati.h"
#include "equations/dense/smith.h"

/* Smith's doubling for A X + X B' + Q = 0, where B is A or absent. X holds Q on entry. */
doubling cayley_sum(backend *be, stein equation, matrix X);

/* Turns A'X + XA - XGX + H = 0 into X = H + A'X (I + GX)^-1 A. Returns the pole, or NaN. */
double cayley_transform(backend *be, triple t);

/* The relative residual of the transformed equation, from that of the continuous one and the size
 * of its A. */
double cayley_residual(doubling run, double residual, double A_size, int64_t states);

#endif

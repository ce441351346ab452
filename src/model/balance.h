/* A large model in units that make its states alike. A basis mixes all the states, and in other
 * units its round-off would drown the small ones. */
#ifndef C3L_MODEL_BALANCE_H
#define C3L_MODEL_BALANCE_H

#include "model/operators.h"

/* The model of theta / units, for the caller to destroy; the powers of two `units` are in scratch.
 * NULL if the model's own units will do, or it is matrix-free, or the error is set. */
operator_model *balanced_model(const operator_model *given, matrix *units);

#endif

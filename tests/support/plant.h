#ifndef C3L_TESTS_SUPPORT_PLANT_H
#define C3L_TESTS_SUPPORT_PLANT_H

#include "support/dense.h"

typedef struct plant {
    dense A, C, Q, R;
} plant;

#endif

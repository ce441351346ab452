#ifndef C3L_EQUATIONS_KALMAN_H
#define C3L_EQUATIONS_KALMAN_H

#include "model/system.h"

struct c3l_kalman {
    backend *be;
    filter filter;
    double residual;
};

#endif

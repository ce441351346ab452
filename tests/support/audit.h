/* What textbook recursions say of an agent. This shares nothing with the library. */
#ifndef C3L_TESTS_SUPPORT_AUDIT_H
#define C3L_TESTS_SUPPORT_AUDIT_H

#include "support/plant.h"

typedef struct terms {
    dense G, H, W, D;
} terms;

/* The covariance of (theta, S) a step later, and the matrix that moves the pair. */
dense joint_step(plant p, terms agent, dense joint);
dense joint_transition(plant p, terms agent);
dense steady_joint(plant p, terms agent);
/* [I, -D], which takes the pair to the error. */
dense error_map(terms agent);
double joint_loss(terms agent, dense joint, dense weight);

/* Of X + shift I; NaN or -infinity unless that is positive definite. */
double log_determinant(dense X, double shift);

/* From the joint covariance of the system's state and the agent's. */
typedef struct audit {
    double loss, loss_prior;
    double information; /* infinite if the noise is singular */
} audit;

/* Also expects W to be a covariance. */
audit audit_of(plant p, dense weight, terms agent);

#endif

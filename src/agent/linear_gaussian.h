/* The matrices of the linear-Gaussian representation, S' = G S + H Y' + N(0, W) with the prediction
 * D S. The object, its getters and every stored form follow this list, in this order. */
#ifndef C3L_AGENT_LINEAR_GAUSSIAN_H
#define C3L_AGENT_LINEAR_GAUSSIAN_H

/* TERM(name, rows, columns, description, extra), where `extra` is passed through. */
#define LINEAR_GAUSSIAN_TERMS(TERM, extra)                                                         \
    TERM(G, states, states, "The transition in S' = G S + H Y' + N(0, W).", extra)                 \
    TERM(H, states, outputs, "The gain on the observation.", extra)                                \
    TERM(W, states, states, "The covariance of the noise that enforces the capacity.", extra)      \
    TERM(D, predicted, states, "The readout: the prediction is D S.", extra)

extern const struct representation LINEAR_GAUSSIAN;

#endif

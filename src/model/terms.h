/* The table of a model's terms:
 *
 *     E theta' = A theta + G w,    Y = C theta + D w + v,    Cov [w; v] = [Q S; S' R].
 *
 * Checking, loading, cutting into blocks, fingerprints, stacks and the bindings all loop over it,
 * so a new term needs a row here and its mathematics in standard.c. */
#ifndef C3L_MODEL_TERMS_H
#define C3L_MODEL_TERMS_H

/* There are d states, m outputs (or inputs, of a control problem) and p noises; without G, p = d.
 * Results also have an axis of d modes. */
typedef enum axis { AXIS_ONE, AXIS_STATES, AXIS_OUTPUTS, AXIS_NOISES, AXIS_MODES, AXIS_COUNT } axis;

/* The problems that a model can pose, as bits. */
typedef enum problem {
    FOR_SYSTEM = 1,
    FOR_FLEET = 2,
    FOR_KALMAN = 4,
    FOR_RICCATI = 8,
    FOR_LYAPUNOV = 16,
    FOR_FILTERS = FOR_SYSTEM | FOR_FLEET | FOR_KALMAN,
    FOR_ALL = FOR_FILTERS | FOR_RICCATI | FOR_LYAPUNOV
} problem;

/* A covariance may be given by its diagonal, or by one number. A term OF_LOSS says what to measure,
 * and is no part of the dynamics. */
enum { GENERAL = 0, COVARIANCE = 1, OF_LOSS = 2 };

/* TERM(field, name, names in files, rows, columns, traits, default, problems, description)
 *
 * A term with no default is required. Stored fingerprints depend on the order of the first six. */
#define MODEL_TERMS(TERM)                                                                          \
    TERM(A, "A", "A", STATES, STATES, GENERAL, NULL, FOR_ALL,                                      \
         "The state's transition, or its drift in continuous time")                                \
    TERM(C, "C", "C", OUTPUTS, STATES, GENERAL, NULL, FOR_FILTERS,                                 \
         "What the outputs see of the state")                                                      \
    TERM(Q, "Q", "Q Sigma_omega", NOISES, NOISES, COVARIANCE, NULL, FOR_ALL,                       \
         "The covariance of the state's noise w, or the cost of the state")                        \
    TERM(R, "R", "R Sigma_nu", OUTPUTS, OUTPUTS, COVARIANCE, NULL, FOR_FILTERS | FOR_RICCATI,      \
         "The covariance of the outputs' noise v, or the cost of the inputs")                      \
    TERM(weight, "weight", "weight", STATES, STATES, COVARIANCE | OF_LOSS, "I",                    \
         FOR_SYSTEM | FOR_FLEET, "The loss of an error e is e' weight e")                          \
    TERM(Sigma0, "Sigma0", "Sigma0", STATES, STATES, COVARIANCE | OF_LOSS, "steady", FOR_SYSTEM,   \
         "The state's covariance before the first step of a finite horizon")                       \
    TERM(loss_weight, "loss_weight", "loss_weight", ONE, ONE, OF_LOSS, "1", FOR_FLEET,             \
         "What a subsystem's loss counts for in a fleet's")                                        \
    TERM(B, "B", "B", STATES, OUTPUTS, GENERAL, NULL, FOR_RICCATI,                                 \
         "How the inputs of a control problem reach the state")                                    \
    TERM(E, "descriptor", "E descriptor", STATES, STATES, GENERAL, "I", FOR_ALL,                   \
         "What multiplies the next state, such as a mass matrix")                                  \
    TERM(G, "noise_input", "G noise_input", STATES, NOISES, GENERAL, "I",                          \
         FOR_FILTERS | FOR_LYAPUNOV, "How the noise w reaches the state")                          \
    TERM(S, "cross_covariance", "S N cross_covariance", NOISES, OUTPUTS, GENERAL, "0",             \
         FOR_FILTERS | FOR_RICCATI,                                                                \
         "The covariance of w with the v of the same step, or the cross weight of a cost")         \
    TERM(D, "feedthrough", "H feedthrough", OUTPUTS, NOISES, GENERAL, "0", FOR_FILTERS,            \
         "How the noise w reaches the outputs")                                                    \
    TERM(step, "sample_every", "", ONE, ONE, GENERAL, "discrete", FOR_FILTERS,                     \
         "The time between samples; A and Q are then in continuous time")

#define TERM_ENUMERATOR(field, ...) TERM_##field,
typedef enum term_id { MODEL_TERMS(TERM_ENUMERATOR) TERM_COUNT } term_id;

typedef struct term_spec {
    const char *name, *file_names;
    axis rows, cols;
    unsigned traits, problems;
    const char *otherwise, *description;
} term_spec;

extern const term_spec TERMS[TERM_COUNT];

/* TERM_COUNT if there is none of that name. */
term_id term_named(const char *name);

#endif

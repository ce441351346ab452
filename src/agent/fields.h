/* The named arrays and numbers that an agent is made from and stored as. */
#ifndef C3L_AGENT_FIELDS_H
#define C3L_AGENT_FIELDS_H

#include "agent/terms.h"
#include "core/results.h"

#define TERM_FIELD(name, rows, cols, description, ARRAY)                                           \
    ARRAY(name, real, "items " #rows " " #cols, store_term(be, self, AGENT_##name, out),           \
          description)

/* Rows as core/results.h has them. Their order is part of the checksum. */
#define AGENT_FIELDS(NUMBER, TEXT, ARRAY)                                                          \
    LINEAR_GAUSSIAN_TERMS(TERM_FIELD, ARRAY)                                                       \
    ARRAY(states, integer, "items", store_numbers(be, self, FIELD_states, out),                    \
          "Each item's entries of S.")                                                             \
    ARRAY(outputs, integer, "items", store_numbers(be, self, FIELD_outputs, out),                  \
          "Each item's entries of Y.")                                                             \
    ARRAY(predicted, integer, "items", store_numbers(be, self, FIELD_predicted, out),              \
          "Each item's entries of theta.")                                                         \
    ARRAY(losses, real, "items", store_numbers(be, self, FIELD_losses, out),                       \
          "Each item's part of the loss; NaN for a subsystem that was invalid and is left out.")   \
    NUMBER(capacity_nats, real, self->record.capacity_nats,                                        \
           "What its design allowed it. This and the next four are NaN if not recorded.")          \
    NUMBER(information_nats, real, self->record.information_nats,                                  \
           "What it holds: a fleet's sum, or the most at any step.")                               \
    NUMBER(loss, real, self->record.loss,                                                          \
           "Its exact expected loss, summed over a fleet or a horizon.")                           \
    NUMBER(loss_bound, real, self->record.loss_bound,                                              \
           "The least loss of any agent of that capacity.")                                        \
    NUMBER(fingerprint, real, self->record.fingerprint,                                            \
           "A hash of the system that it is for: a whole number under 2^48.")                      \
    NUMBER(checksum, real, agent_checksum(self),                                                   \
           "A hash of the agent's own values, for a file format that has none.")

/* The terms come first, so an agent_term is a field too. */
#define FIELD_ID(name, ...) FIELD_##name,
typedef enum agent_field { AGENT_FIELDS(FIELD_ID, , FIELD_ID) FIELD_COUNT } agent_field;

extern const result_table stored_agent_results;

static inline const char *field_name(int field) {
    return stored_agent_results.rows[field].name;
}

double agent_checksum(const c3l_agent *agent);

/* Checks a term, given or wanted, and makes a matrix a stack of one. It may be empty. */
bool as_term_stack(backend *cpu, int term, c3l_array *array);
bool require_host(backend *cpu, int field, c3l_array array);

/* The same block of every item. */
c3l_array block_of_stack(c3l_array stack, int64_t row, int64_t col, int64_t rows, int64_t cols);

#endif

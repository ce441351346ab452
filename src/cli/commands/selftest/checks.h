/* The self-test's checks. They are small, so that even an emulated GPU runs them in seconds. */
#ifndef C3L_CLI_COMMANDS_SELFTEST_CHECKS_H
#define C3L_CLI_COMMANDS_SELFTEST_CHECKS_H

#include "cli/commands/selftest/probe.h"

typedef struct check {
    const char *name;
    void (*run)(probe *self);
} check;

/* Each ends with a check that has no name. */
extern const check EQUATION_CHECKS[];
extern const check CAPACITY_CHECKS[];
extern const check SPARSE_CHECKS[];
extern const check FLEET_CHECKS[];
extern const check AGENT_CHECKS[];
extern const check REPLAY_CHECKS[];

#endif

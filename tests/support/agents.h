/* Agents made from given matrices. */
#ifndef C3L_TESTS_SUPPORT_AGENTS_H
#define C3L_TESTS_SUPPORT_AGENTS_H

#include "support/audit.h"
#include "support/solves.h"

void close_device(void);
#define DEVICE_SUITE(name) TestSuite(name, .init = open_context, .fini = close_device)

/* An emulated GPU is slow, so it gets the smaller of two sizes. */
int64_t sized(int64_t on_cpu, int64_t on_gpu);

terms random_terms(int64_t states, int64_t outputs, int64_t predicted, uint64_t *seed);

/* What these make is destroyed when the test ends. `losses` may be NULL. */
c3l_agent *kept(c3l_agent *agent);
c3l_status try_agent(c3l_agent_kind kind, const terms *items, int64_t count, const double *losses,
                     c3l_agent **agent);
c3l_agent *agent_of(c3l_agent_kind kind, const terms *items, int64_t count);
c3l_system *system_of(plant p);
c3l_runner *runner_of(const c3l_agent *agent, int64_t streams, uint64_t seed);
c3l_simulation *simulation_of(const c3l_agent *agent, int64_t steps, int64_t runs, uint64_t seed);
c3l_horizon *horizon_of(const c3l_system *system, double nats, int64_t steps);

double agent_number(const c3l_agent *agent, const char *name);
double simulation_number(const c3l_simulation *simulation, const char *name);
double horizon_number(const c3l_horizon *horizon, const char *name);
/* With the agent's padding. */
terms agent_item(const c3l_agent *agent, int64_t item);

#endif

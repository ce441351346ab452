/* Three ways to audit a steady agent, each surer and dearer than the one before.
 *
 * The system's states are in balanced units. `found` holds Xi on entry, and an infinite information
 * if the agent is a filter. Each way fills in the rest, in scratch, or returns false if its own
 * check of its error fails. */
#ifndef C3L_AGENT_DESIGN_AUDIT_METHODS_H
#define C3L_AGENT_DESIGN_AUDIT_METHODS_H

#include "agent/design/audit/audit.h"

/* The most that a figure may magnify the errors of the covariances that it comes from. The solvers
 * aim at 1/100 of the accuracy. */
#define MOST_GROWTH 1e3

typedef struct audit_task {
    model system;
    matrix Sigma, P; /* the covariances of theta and of its Kalman prediction's error */
    linear_agent agent;
    double accuracy; /* relative */
} audit_task;

typedef bool audit_method(backend *be, const audit_task *task, audit *found);
audit_method audit_by_parts, audit_jointly, audit_whitened;

/* Sets the figures, given Xi, Z and Cov(theta - D F). */
void take_figures(backend *be, matrix weight, matrix D, matrix errors, audit *found);

/* Whether two computations of the figures agree. */
bool same_figures(backend *be, const audit_task *task, audit first, audit second);

#endif

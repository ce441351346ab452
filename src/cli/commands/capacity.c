#include "cli/commands/capacity.h"

#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include <math.h>

const flag_spec FLAG_BITS = {"bits", "B", "The capacity in bits; 0 and inf are valid",
                             &TAKES_CAPACITY, .excludes = "nats"};
const flag_spec FLAG_NATS = {"nats", "B", "The capacity in nats", .kind = &TAKES_CAPACITY};
const flag_spec FLAG_TARGET_LOSS = {"target-loss", "L", "Find the capacity that this loss needs",
                                    &TAKES_CAPACITY, .excludes = "bits|nats|within"};
const flag_spec FLAG_BOUND_ONLY = {"bound-only", .help = "Find the bound and design no agent",
                                   .excludes = "agent"};

double report_capacity(cli_job *job) {
    bool in_bits = job_has(job, &FLAG_BITS);
    double given = job_flag(job, in_bits ? &FLAG_BITS : &FLAG_NATS)->number;
    double nats = in_bits ? c3l_bits_to_nats(given) : given;
    report_set(job->report, "capacity_nats", report_real(nats));
    report_set(job->report, "capacity_bits", report_real(in_bits ? given : c3l_nats_to_bits(nats)));
    return nats;
}

void report_summarize_capacity(const cli_job *job) {
    double bits = report_number(job->report, "capacity_bits");
    if (isinf(bits)) {
        text_print_row("Capacity", "unlimited");
    } else {
        text_print_row("Capacity", "%.6g bits = %.6g nats", bits,
                       report_number(job->report, "capacity_nats"));
    }
}

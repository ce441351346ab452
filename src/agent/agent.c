#include "agent/agent.h"

#include "model/fingerprint.h"

#include <stdlib.h>
#include <string.h>

c3l_agent *agent_new(c3l_context *context, c3l_agent_kind kind) {
    c3l_agent *made = allocate_object(context, sizeof *made);
    if (made) {
        made->context = context_retain(context);
        made->references = 1;
        made->kind = kind;
        made->representation = &LINEAR_GAUSSIAN;
        made->record = (agent_record){NAN, NAN, NAN, NAN, NAN};
    }
    return made;
}

c3l_agent *agent_retain(const c3l_agent *agent) {
    c3l_agent *held = (c3l_agent *)agent; /* only its count of references changes */
    held->references++;
    return held;
}

/* A part is one allocation, which starts with its losses. */
static void free_parts(agent_part *parts, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        free(parts[i].losses);
    free(parts);
}

void c3l_agent_destroy(c3l_agent *agent) {
    if (agent && --agent->references == 0) {
        free_parts(agent->parts, agent->part_count);
        c3l_context_destroy(agent->context);
        free(agent);
    }
}

void agent_release(void *agent) {
    c3l_agent_destroy(agent);
}

static int64_t term_entries(agent_sizes sizes, agent_term term) {
    return term_rows(sizes, term) * term_cols(sizes, term);
}

static bool allocate_part(c3l_context *context, agent_part *part) {
    int64_t doubles = 2; /* an item's loss, and its number of states */
    for (agent_term term = 0; term < AGENT_TERMS; term++)
        doubles += term_entries(part->sizes, term);
    job work = {part->count, doubles, .doubles = (double)part->count * (double)doubles};
    if (require_memory(&context->cpu, work))
        part->losses = allocate_object(context, (size_t)(part->count * doubles) * sizeof(double));
    if (!part->losses)
        return false;
    double *next = part->losses + part->count;
    for (agent_term term = 0; term < AGENT_TERMS; term++) {
        part->terms[term] = next;
        next += part->count * term_entries(part->sizes, term);
    }
    part->states = (int32_t *)next;
    for (int64_t i = 0; i < part->count; i++)
        part->states[i] = (int32_t)part->sizes.states;
    return true;
}

/* The list doubles whenever its length is a power of two. */
static bool reserve_part(c3l_agent *agent) {
    size_t count = (size_t)agent->part_count;
    if (count & (count - 1))
        return true;
    agent_part *parts = realloc(agent->parts, (count ? 2 * count : 1) * sizeof *parts);
    if (parts)
        agent->parts = parts;
    else
        fail(&agent->context->error, C3L_OUT_OF_MEMORY, "out of host memory");
    return parts != NULL;
}

agent_part *agent_add_part(c3l_agent *agent, int64_t count, agent_sizes sizes) {
    agent_part part = {.count = count, .sizes = sizes};
    if (!agent || !reserve_part(agent) || !allocate_part(agent->context, &part))
        return NULL;
    agent->items += count;
    agent->parts[agent->part_count] = part;
    return &agent->parts[agent->part_count++];
}

/* Whichever part has more states, they are only padding. */
static void copy_items(const agent_part *from, agent_part *to, int64_t first) {
    agent_sizes both = from->sizes.states < to->sizes.states ? from->sizes : to->sizes;
    memcpy(to->losses + first, from->losses, (size_t)from->count * sizeof *to->losses);
    memcpy(to->states + first, from->states, (size_t)from->count * sizeof *to->states);
    for (agent_term term = 0; term < AGENT_TERMS; term++)
        for (int64_t item = 0; item < from->count; item++) {
            matrix source = agent_matrix(from, term, item);
            matrix target = agent_matrix(to, term, first + item);
            for (int64_t i = 0; i < term_rows(both, term); i++)
                for (int64_t j = 0; j < term_cols(both, term); j++)
                    target.data[i * target.row_step + j] = source.data[i * source.row_step + j];
        }
}

agent_part *agent_copy_part(c3l_agent *agent, const agent_part *from) {
    agent_part *to = agent_add_part(agent, from->count, from->sizes);
    if (to)
        copy_items(from, to, 0);
    return to;
}

void agent_append(c3l_agent *agent, const c3l_agent *other) {
    if (!agent)
        return;
    agent_record a = agent->items ? agent->record : (agent_record){0, 0, 0, 0, 0};
    agent_record b = other->record;
    agent->record = (agent_record){
        a.capacity_nats + b.capacity_nats, a.information_nats + b.information_nats, a.loss + b.loss,
        a.loss_bound + b.loss_bound, fingerprint_join(a.fingerprint, agent->items, b.fingerprint)};
    for (const agent_part *from = other->parts; from < other->parts + other->part_count; from++)
        agent_copy_part(agent, from);
}

/* The count and sizes of the one part that should hold `first` and those like it that follow. */
static agent_part joined_shape(const agent_part *first, const agent_part *end) {
    agent_part shape = {.sizes = {0, first->sizes.outputs, first->sizes.predicted}};
    for (const agent_part *part = first; part < end && part->sizes.outputs == shape.sizes.outputs &&
                                         part->sizes.predicted == shape.sizes.predicted;
         part++) {
        shape.count += part->count;
        for (int64_t i = 0; i < part->count; i++)
            if (part->states[i] > shape.sizes.states)
                shape.sizes.states = part->states[i];
    }
    return shape;
}

static void join_parts(c3l_agent *agent) {
    agent_part *end = agent->parts + agent->part_count;
    int64_t kept = 0;
    for (agent_part *next = agent->parts; next < end;) {
        agent_part joined = joined_shape(next, end);
        if (joined.count == next->count && joined.sizes.states == next->sizes.states) {
            joined = *next;
            next++->losses = NULL;
        } else if (allocate_part(agent->context, &joined)) {
            for (int64_t done = 0; done < joined.count; done += next++->count) {
                copy_items(next, &joined, done);
                free(next->losses);
                next->losses = NULL;
            }
        } else {
            return;
        }
        agent->parts[kept++] = joined;
    }
    agent->part_count = kept;
}

c3l_status agent_call_end(c3l_context *context, c3l_agent *made, c3l_agent **agent) {
    if (made && made->part_count > 0 && context->error.status == C3L_OK)
        join_parts(made);
    c3l_status status = call_end(context);
    if (status == C3L_OK && agent)
        *agent = made;
    else
        c3l_agent_destroy(made);
    return status;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

agent_sizes agent_largest(const c3l_agent *agent) {
    agent_sizes most = {0, 0, 0};
    for (int64_t i = 0; i < agent->part_count; i++) {
        agent_sizes sizes = agent->parts[i].sizes;
        most = (agent_sizes){larger(most.states, sizes.states), larger(most.outputs, sizes.outputs),
                             larger(most.predicted, sizes.predicted)};
    }
    return most;
}

agent_sizes agent_totals(const c3l_agent *agent) {
    if (agent->kind != C3L_AGENT_FLEET)
        return agent_largest(agent);
    agent_sizes total = {0, 0, 0};
    for (const agent_part *part = agent->parts; part < agent->parts + agent->part_count; part++) {
        total.outputs += part->count * part->sizes.outputs;
        total.predicted += part->count * part->sizes.predicted;
        for (int64_t i = 0; i < part->count; i++)
            total.states += part->states[i];
    }
    return total;
}

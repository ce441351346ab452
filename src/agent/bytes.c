/* An agent as plain bytes. docs/formats.md specifies the format. */
#include "agent/representation.h"
#include "core/checksum.h"

#include <c3l/fleet.h>
#include <string.h>

static const char MAGIC[8] = {'c', '3', 'l', 'a', 'g', 'e', 'n', 't'};

typedef struct agent_header {
    char magic[8];
    uint64_t version, size, kind, parts;
    agent_record record;
} agent_header;

typedef struct part_header {
    int64_t count;
    agent_sizes sizes;
} part_header;

_Static_assert(sizeof(agent_header) == 80 && sizeof(part_header) == 32, "part of the format");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored agents are little-endian");

/* A part is stored as it lies in memory: its losses, its terms and its states. */
static int64_t item_bytes(agent_sizes sizes) {
    int64_t doubles = 1;
    for (agent_term term = 0; term < AGENT_TERMS; term++)
        doubles += term_rows(sizes, term) * term_cols(sizes, term);
    return doubles * (int64_t)sizeof(double) + (int64_t)sizeof(int32_t);
}

static int64_t stored_size(const c3l_agent *agent) {
    int64_t size = sizeof(agent_header) + sizeof(uint32_t);
    for (int64_t i = 0; i < agent->part_count; i++)
        size += (int64_t)sizeof(part_header) +
                agent->parts[i].count * item_bytes(agent->parts[i].sizes);
    return size;
}

static unsigned char *put(unsigned char *to, const void *from, int64_t size) {
    memcpy(to, from, (size_t)size);
    return to + size;
}

static void write_agent(const c3l_agent *agent, unsigned char *bytes) {
    agent_header header = {.version = C3L_AGENT_FORMAT_VERSION,
                           .size = (uint64_t)stored_size(agent),
                           .kind = agent->kind,
                           .parts = (uint64_t)agent->part_count,
                           .record = agent->record};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    unsigned char *next = put(bytes, &header, sizeof header);
    for (const agent_part *part = agent->parts; part < agent->parts + agent->part_count; part++) {
        next = put(next, &(part_header){part->count, part->sizes}, sizeof(part_header));
        next = put(next, part->losses, part->count * item_bytes(part->sizes));
    }
    put(next, &(uint32_t){checksum(bytes, next - bytes)}, sizeof(uint32_t));
}

c3l_status c3l_agent_save(const c3l_agent *agent, void *bytes, int64_t capacity, int64_t *size) {
    if (!agent || call_open(agent->context) != C3L_OK ||
        !require_pointer(agent->context, size, "size"))
        return C3L_INVALID_ARGUMENT;
    *size = stored_size(agent);
    if (bytes && capacity < *size)
        return fail(&agent->context->error, C3L_INVALID_ARGUMENT,
                    "the agent needs %lld bytes, but the capacity is %lld", (long long)*size,
                    (long long)capacity);
    if (bytes)
        write_agent(agent, bytes);
    return C3L_OK;
}

static bool is_intact(const unsigned char *bytes, int64_t size) {
    uint32_t sum = 0;
    memcpy(&sum, bytes + size - sizeof sum, sizeof sum);
    return sum == checksum(bytes, size - (int64_t)sizeof sum);
}

static agent_header read_header(error *sink, const unsigned char *bytes, int64_t size) {
    agent_header header = {.size = UINT64_MAX};
    if (size >= (int64_t)sizeof header)
        memcpy(&header, bytes, sizeof header);
    if (size < (int64_t)sizeof MAGIC || memcmp(bytes, MAGIC, sizeof MAGIC) != 0)
        fail(sink, C3L_INVALID_DATA, "these bytes are not a stored agent");
    else if (header.version > C3L_AGENT_FORMAT_VERSION)
        fail(sink, C3L_INVALID_DATA,
             "the agent has format version %llu, and this c3l reads up to version %d; use a newer "
             "c3l",
             (unsigned long long)header.version, C3L_AGENT_FORMAT_VERSION);
    else if (header.size > (uint64_t)size)
        fail(sink, C3L_INVALID_DATA,
             "the agent is cut short, after %lld bytes; copy or design it again", (long long)size);
    else if (header.size != (uint64_t)size || !is_intact(bytes, size))
        fail(sink, C3L_INVALID_DATA,
             "the agent is damaged: its checksum does not match; copy or design it again");
    return header;
}

static bool is_between(int64_t least, int64_t value, int64_t most) {
    return least <= value && value <= most;
}

/* The length of the part that it adds, or 0 if the bytes left are not one. */
static int64_t read_part(const unsigned char *bytes, int64_t left, c3l_agent *made) {
    part_header header = {0};
    left -= (int64_t)sizeof header;
    if (left > 0)
        memcpy(&header, bytes, sizeof header);
    int64_t most = made->kind == C3L_AGENT_STEADY ? 1 : C3L_MAX_SUBSYSTEMS - made->items;
    if (!is_between(1, header.count, most) ||
        !is_between(0, header.sizes.states, C3L_MAX_DIMENSION) ||
        !is_between(1, header.sizes.outputs, C3L_MAX_DIMENSION) ||
        !is_between(1, header.sizes.predicted, MOST_PREDICTED) ||
        header.count > left / item_bytes(header.sizes))
        return 0;
    agent_part *part = agent_add_part(made, header.count, header.sizes);
    if (!part)
        return 0;
    int64_t size = header.count * item_bytes(header.sizes);
    memcpy(part->losses, bytes + sizeof header, (size_t)size);
    for (int64_t i = 0; i < part->count; i++)
        if (!is_between(0, part->states[i], header.sizes.states))
            return 0;
    return (int64_t)sizeof header + size;
}

static bool read_parts(const unsigned char *bytes, agent_header header, c3l_agent *made) {
    int64_t end = (int64_t)(header.size - sizeof(uint32_t));
    int64_t next = sizeof header;
    if (header.version < 1 || header.kind > C3L_AGENT_TIME_VARYING || header.parts < 1 ||
        (header.kind != C3L_AGENT_FLEET && header.parts > 1))
        return false;
    for (uint64_t i = 0; i < header.parts; i++) {
        int64_t size = read_part(bytes + next, end - next, made);
        if (size == 0)
            return false;
        next += size;
    }
    return next == end;
}

c3l_status c3l_agent_load(c3l_context *context, const void *bytes, int64_t size,
                          c3l_agent **agent) {
    if (agent)
        *agent = NULL;
    if (call_open(context) != C3L_OK || !require_pointer(context, agent, "agent") ||
        !require_pointer(context, bytes, "bytes"))
        return call_end(context);
    backend *cpu = enter_host(context);
    agent_header header = read_header(cpu->error, bytes, size);
    c3l_agent *made = agent_new(context, (c3l_agent_kind)header.kind);
    if (made) {
        made->record = header.record;
        if (!read_parts(bytes, header, made))
            fail(cpu->error, C3L_INVALID_DATA,
                 "the agent is damaged: its sizes contradict each other");
        made->representation->require_valid(cpu, made);
    }
    return agent_call_end(context, made, agent);
}

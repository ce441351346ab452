/* States and outputs are the nodes of a graph, with an edge for each entry that is not zero. */
#include "model/partition.h"

#include "core/arrays.h"

#include <stdlib.h>

/* Matrices come to the host this many columns at a time. */
enum { PANEL = 64 };

/* Where a block of this size holds nearly all the states, copying it out costs more than it saves.
 */
enum { LARGE_BLOCK = 256 };

/* The states come first. A component's root is its lowest node. */
typedef struct graph {
    int32_t states, nodes;
    int32_t *parent;
    int32_t components; /* that have a state */
    double *panel;
} graph;

static int32_t root_of(const graph *g, int32_t node) {
    while (g->parent[node] != node)
        node = g->parent[node] = g->parent[g->parent[node]];
    return node;
}

static void join(graph *g, int32_t a, int32_t b) {
    a = root_of(g, a);
    b = root_of(g, b);
    if (a != b) {
        g->components -= a < g->states && b < g->states;
        g->parent[a > b ? a : b] = a > b ? b : a;
    }
}

static void join_by(backend *be, graph *g, matrix A, int32_t first_row, int32_t first_column) {
    if (!A.data || A.is_diagonal)
        return;
    for (int32_t left = 0; left < A.cols && g->components > 1; left += PANEL) {
        matrix panel =
            column_major(g->panel, A.rows, left + PANEL < A.cols ? PANEL : A.cols - left, A.rows);
        download(be, columns(A, left, panel.cols), panel);
        for (int32_t j = 0; j < panel.cols && !failed(be); j++)
            for (int32_t i = 0; i < panel.rows; i++)
                if (panel.data[i + j * panel.col_step] != 0)
                    join(g, first_row + i, first_column + left + j);
    }
}

/* Settles a dense system without moving a matrix. */
static bool first_state_reaches_all(backend *be, matrix A) {
    int64_t start = mark(be);
    matrix sizes = scratch(be, A.rows - 1, 1);
    abs_entries(be, block(A, 1, 0, sizes.rows, 1), sizes);
    bool all = sum_above(be, sizes, 0).count == sizes.rows;
    release_to(be, start);
    return all;
}

typedef struct member {
    int32_t states, outputs; /* of its component */
    int32_t root, node;
} member;

static int by_shape_then_place(const void *left, const void *right) {
    const member *a = left;
    const member *b = right;
    return a->states != b->states     ? a->states - b->states
           : a->outputs != b->outputs ? a->outputs - b->outputs
           : a->root != b->root       ? a->root - b->root
                                      : a->node - b->node;
}

static void sort_members(const graph *g, member *members) {
    for (int32_t node = 0; node < g->nodes; node++) {
        member *root = &members[root_of(g, node)];
        root->states += node < g->states;
        root->outputs += node >= g->states;
    }
    for (int32_t node = 0; node < g->nodes; node++) {
        int32_t root = root_of(g, node);
        members[node] = (member){members[root].states, members[root].outputs, root, node};
    }
    qsort(members, (size_t)g->nodes, sizeof *members, by_shape_then_place);
}

static partition list_blocks(backend *be, const graph *g, const member *members) {
    size_t starts = (size_t)g->components + 1;
    int32_t *lists = allocate_object(be->context, ((size_t)g->nodes + 3 * starts) * sizeof *lists);
    if (!lists)
        return (partition){0};
    partition blocks = {0,
                        lists,
                        lists + g->nodes,
                        lists + g->states,
                        lists + g->nodes + starts,
                        lists + g->nodes + 2 * starts};
    int32_t states = 0;
    int32_t outputs = 0;
    for (const member *next = members; next < members + g->nodes; next++) {
        if (next->states == 0)
            continue;
        blocks.count += next->node == next->root;
        if (next->node < g->states)
            blocks.states[states++] = next->node;
        else
            blocks.outputs[outputs++] = next->node - g->states;
        blocks.first_state[blocks.count] = states;
        blocks.first_output[blocks.count] = outputs;
    }
    return blocks;
}

static partition partition_graph(backend *be, const graph *g) {
    partition blocks = {0};
    member *members = allocate_object(be->context, (size_t)g->nodes * sizeof *members);
    if (members) {
        sort_members(g, members);
        int32_t largest = members[g->nodes - 1].states;
        if (largest < LARGE_BLOCK || largest < 0.8 * g->states)
            blocks = list_blocks(be, g, members);
    }
    free(members);
    return blocks;
}

partition find_partition(backend *be, model system) {
    partition blocks = {0};
    if (system.states < system.A.rows || first_state_reaches_all(be, system.A))
        return blocks;
    int32_t d = (int32_t)system.C.cols;
    graph g = {.states = d, .nodes = d + (int32_t)system.C.rows, .components = d};
    g.parent = allocate_object(be->context, (size_t)g.nodes * sizeof *g.parent);
    g.panel = allocate_object(be->context, (size_t)g.nodes * PANEL * sizeof *g.panel);
    if (g.parent && g.panel) {
        for (int32_t node = 0; node < g.nodes; node++)
            g.parent[node] = node;
        for (term_id term = 0; term < TERM_COUNT; term++)
            if (spans_blocks(term))
                join_by(be, &g, system.terms[term], TERMS[term].rows == AXIS_OUTPUTS ? d : 0,
                        TERMS[term].cols == AXIS_OUTPUTS ? d : 0);
        if (g.components > 1)
            blocks = partition_graph(be, &g);
    }
    free(g.parent);
    free(g.panel);
    return blocks;
}

void free_partition(partition blocks) {
    free(blocks.states);
}

void label_states(backend *be, partition blocks, bool by_twins, matrix labels) {
    double *host =
        allocate_object(be->context, (size_t)(labels.rows + blocks.count) * sizeof *host);
    for (int64_t b = 0; host && b < blocks.count; b++)
        for (int32_t i = blocks.first_state[b]; i < blocks.first_state[b + 1]; i++)
            host[blocks.states[i]] = by_twins ? blocks.twins[b] : (double)b;
    for (int64_t i = 0, sets = 0; host && by_twins && blocks.count > 0 && i < labels.rows; i++) {
        double *number = &host[labels.rows + (int64_t)host[i]]; /* from 1, once it has one */
        *number = *number > 0 ? *number : (double)++sets;
        host[i] = *number - 1;
    }
    upload(be, column_major(host, labels.rows, 1, labels.rows), labels);
    free(host);
}

void blame_block(backend *be, partition blocks, int64_t b, error cause) {
    be->error->status = C3L_OK;
    fail(be->error, cause.status, "in the block of state %d (counting from 1), %s",
         blocks.states[blocks.first_state[b]] + 1, cause.message);
}

/* Small matrices, written once for three ways of running them: a system in each SIMD lane, in each
 * GPU thread, or in each team of GPU threads. The including file first defines:
 *
 *   lanes, lane_mask         a number, and a truth, for each system in flight
 *   spread(x), choose(mask, a, b), magnitude(a), root(a), any_lane(mask), every_lane()
 *   held(a)                  the same value, in a register
 *   NOT(mask)                with & and |, the logic of masks
 *   team_rank(), TEAM_SIZE, team_sync(), team_sum(a), team_max(a)    trivial for a team of one
 *   TEAM_SIZE_VARIES         defined unless the team is always of one
 *   TILE_ROWS, TILE_COLS     how many entries of a product one thread keeps in registers
 *   SMALL, SMALL_INLINE      how functions are declared
 *   SIZES_ARE_FIXED, UNROLLED    whether sizes are known when compiling, and if so a pragma
 *
 * Each function leaves its result visible to the whole team. Branches depend only on `any_lane` of
 * a value that the team shares. */
#ifndef C3L_KERNELS_SHARED_SMALL_MATRIX_H
#define C3L_KERNELS_SHARED_SMALL_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

typedef struct small {
    lanes *at;
    int row_step, col_step;
} small;

#define AT(A, i, j) ((A).at[(ptrdiff_t)(i) * (A).row_step + (ptrdiff_t)(j) * (A).col_step])

/* Every member of the team takes every index, or the team shares them out. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the index is being declared. */
#define ALL(i, count) UNROLLED for (int i = 0; i < (count); i++)
#define EACH(i, count) UNROLLED for (int i = team_rank(); i < (count); i += TEAM_SIZE)
#ifndef TEAM_SIZE_VARIES
#define TEAM_OF_ONE true
#define EACH_ENTRY(i, j, rows, cols) ALL(i, rows) ALL(j, cols)
#else
#define TEAM_OF_ONE false
#define EACH_ENTRY(i, j, rows, cols)                                                               \
    for (int at_ = team_rank(), i = 0, j = 0;                                                      \
         (cols) > 0 && at_ < (rows) * (cols) && (i = at_ / (cols), j = at_ - i * (cols), true);    \
         at_ += TEAM_SIZE)
#endif
#ifdef __CUDACC__
#define IN_TILE(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#else
#define IN_TILE(i, count) _Pragma("GCC unroll 4") for (int i = 0; i < (count); i++)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* A whole tile has no edges to mind, but telling it apart would divide a warp, and fixed sizes
 * have no need. */
#define WHOLE_TILES_APART (TEAM_OF_ONE && !SIZES_ARE_FIXED)

SMALL_INLINE small flipped(small A) {
    small T = {A.at, A.col_step, A.row_step};
    return T;
}

SMALL_INLINE small from_entry(small A, int i, int j) {
    small rest = {&AT(A, i, j), A.row_step, A.col_step};
    return rest;
}

SMALL_INLINE int clamped(int index, int count) {
    return index < count ? index : count - 1;
}

SMALL_INLINE lanes larger(lanes a, lanes b) {
    return choose(a > b, a, b);
}

/* The root and the division overlap. */
SMALL_INLINE lanes inverse_root(lanes a) {
    return root(a) * (1 / a);
}

SMALL void small_copy(int rows, int cols, small A, small C) {
    EACH_ENTRY(i, j, rows, cols) AT(C, i, j) = AT(A, i, j);
    team_sync();
}

/* C += factor A */
SMALL void small_add(int rows, int cols, double factor, small A, small C) {
    EACH_ENTRY(i, j, rows, cols) AT(C, i, j) += factor * AT(A, i, j);
    team_sync();
}

SMALL_INLINE void small_set_identity(int n, small A) {
    EACH_ENTRY(i, j, n, n) AT(A, i, j) = spread(i == j);
    team_sync();
}

SMALL_INLINE void small_add_identity(int n, lanes factor, small A) {
    EACH(i, n) AT(A, i, i) += factor;
    team_sync();
}

SMALL_INLINE lanes small_trace(int n, small A) {
    lanes total = spread(0);
    EACH(i, n) total += AT(A, i, i);
    return team_sum(total);
}

typedef enum product_mode { SET, ADD, SUBTRACT } product_mode;

typedef struct product {
    int rows, cols, inner;
    small A, B, C;
    product_mode mode;
    bool symmetric;
} product;

/* Of `rows` x `cols` entries at most, and in a symmetric product none where j > i + diagonal. A
 * tile that overhangs the matrix repeats its last row or column, and stores it once. */
SMALL_INLINE void product_tile(product p, int top, int left, int rows, int cols, int diagonal) {
    small A = from_entry(p.A, top, 0);
    small B = from_entry(p.B, 0, left);
    lanes total[TILE_ROWS][TILE_COLS];
    IN_TILE(i, TILE_ROWS) IN_TILE(j, TILE_COLS) total[i][j] = spread(0);
    ALL(k, p.inner) {
        lanes across[TILE_COLS];
        IN_TILE(j, TILE_COLS) across[j] = held(AT(B, k, clamped(j, cols)));
        IN_TILE(i, TILE_ROWS) {
            lanes down = held(AT(A, clamped(i, rows), k));
            IN_TILE(j, TILE_COLS) total[i][j] += down * across[j];
        }
    }
    small C = from_entry(p.C, top, left);
    small mirror = flipped(from_entry(p.C, left, top));
    IN_TILE(i, TILE_ROWS) IN_TILE(j, TILE_COLS) {
        if (i >= rows || j >= cols || j > i + diagonal)
            continue;
        lanes entry = p.mode == SET   ? total[i][j]
                      : p.mode == ADD ? AT(C, i, j) + total[i][j]
                                      : AT(C, i, j) - total[i][j];
        AT(C, i, j) = entry;
        if (p.symmetric)
            AT(mirror, i, j) = entry;
    }
}

SMALL_INLINE void product_tiles(product p, bool no_edges) {
    EACH_ENTRY(i, j, (p.rows + TILE_ROWS - 1) / TILE_ROWS, (p.cols + TILE_COLS - 1) / TILE_COLS) {
        int top = i * TILE_ROWS;
        int left = j * TILE_COLS;
        int diagonal = p.symmetric ? top - left : TILE_COLS;
        if (diagonal <= -TILE_ROWS)
            continue;
        bool whole = no_edges ||
                     (WHOLE_TILES_APART && top + TILE_ROWS <= p.rows && left + TILE_COLS <= p.cols);
        /* Given as a constant, the diagonal spares a square tile three eighths of its work. */
        if (whole && TILE_ROWS == TILE_COLS && diagonal == 0)
            product_tile(p, top, left, TILE_ROWS, TILE_COLS, 0);
        else if (whole)
            product_tile(p, top, left, TILE_ROWS, TILE_COLS, diagonal);
        else
            product_tile(p, top, left, p.rows - top, p.cols - left, diagonal);
    }
    team_sync();
}

/* The addresses for edges are worked out ahead of the loop, so a product with none has its own. */
SMALL_INLINE void multiply(product p) {
    if (WHOLE_TILES_APART && p.rows % TILE_ROWS == 0 && p.cols % TILE_COLS == 0)
        product_tiles(p, true);
    else
        product_tiles(p, false);
}

/* C = A B, C += A B or C -= A B. */
SMALL void small_gemm(int rows, int cols, int inner, small A, small B, product_mode mode, small C) {
    product p = {rows, cols, inner, A, B, C, mode, false};
    multiply(p);
}

/* The same for a symmetric result, at half the work. */
SMALL void small_gemm_symmetric(int n, int inner, small A, small B, product_mode mode, small C) {
    product p = {n, n, inner, A, B, C, mode, true};
    multiply(p);
}

/* C (n x n) gets A X A', for a symmetric X (inner x inner). */
SMALL_INLINE void small_congruence(int n, int inner, small A, small X, product_mode mode, small C,
                                   small spare) {
    small_gemm(n, inner, inner, A, X, SET, spare);
    small_gemm_symmetric(n, inner, spare, flipped(A), mode, C);
}

#endif

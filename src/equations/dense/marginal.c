#include "equations/dense/marginal.h"

/* The round-off of a Schur form and of its matrix, over their norm. */
static const double SCHUR_ROUND_OFF = 0x1p-47;

/* Round-off scatters an eigenvalue of multiplicity k by its k-th root. The first covers k = 8, and
 * the second a scatter along the boundary, which the distances from it do not show. */
static const double WIDEST_SCATTER = 0.02, LEAST_CLUSTER = 1e-4;

/* A mode that is no further from the boundary than this changes an answer by about as much. */
static const double HARMLESS_GROWTH = 1e-10;

/* Exact in few bits, and unlikely to cancel an entry of a diagonal. */
static const double ODD_SHIFT = 0.59375;

static double growth(double complex eigenvalue, bool continuous) {
    return continuous ? creal(eigenvalue) : cabs(eigenvalue) - 1;
}

/* The point half way tells an eigenvalue that round-off can move to the boundary from one that
 * only lies in line with another there. */
static bool can_reach_boundary(complex_schur form, double complex eigenvalue, bool continuous,
                               double complex *work) {
    double complex nearest = continuous ? I * cimag(eigenvalue) : eigenvalue / cabs(eigenvalue);
    double distance = SCHUR_ROUND_OFF * form.size;
    return is_nearly_eigenvalue(form, nearest, distance, work) &&
           is_nearly_eigenvalue(form, (nearest + eigenvalue) / 2, distance, work);
}

static int64_t side_of(double complex eigenvalue, bool continuous) {
    return growth(eigenvalue, continuous) > 0 ? UNSTABLE_MODE : STABLE_MODE;
}

/* Gives `label` to the candidates within `radius` of eigenvalue `seed`, and says whether they are
 * marginal. Round-off leaves the mean of a multiple eigenvalue in place, so they are not if the
 * boundary passes outside their scatter. */
static bool form_cluster(complex_schur form, int64_t seed, double radius, double slack,
                         bool continuous, int64_t label) {
    int64_t candidate = form.labels[seed];
    double complex total = 0;
    double count = 0, scatter = 0;
    for (int64_t i = seed; i < form.T.rows; i++) {
        double distance = cabs(ENTRY(form.T, i, i) - ENTRY(form.T, seed, seed));
        if (form.labels[i] == candidate && distance <= radius) {
            form.labels[i] = label;
            total += ENTRY(form.T, i, i);
            count++;
            scatter = fmax(scatter, distance);
        }
    }
    bool marginal = fabs(growth(total / count, continuous)) <= scatter / 2 + slack;
    for (int64_t i = seed; !marginal && i < form.T.rows; i++)
        if (form.labels[i] == label)
            form.labels[i] = side_of(total / count, continuous);
    return marginal;
}

spectrum classify_modes(backend *host, matrix A, bool continuous) {
    const int64_t candidate = INT64_MAX;
    complex_matrix work = scratch_complex(host, A.rows, 1);
    spectrum modes = {complex_schur_decompose(host, A, continuous ? 0 : ODD_SHIFT), 0};
    complex_schur form = modes.form;
    if (isnan(form.size))
        return modes;
    double unit = continuous ? form.size : 1;
    double furthest = 0;
    for (int64_t i = 0; i < A.rows; i++) {
        double complex eigenvalue = ENTRY(form.T, i, i);
        double distance = fabs(growth(eigenvalue, continuous));
        bool near = distance <= WIDEST_SCATTER * unit &&
                    can_reach_boundary(form, eigenvalue, continuous, work.data);
        form.labels[i] = near ? candidate : side_of(eigenvalue, continuous);
        furthest = fmax(furthest, near ? distance : 0);
    }
    double radius = LEAST_CLUSTER * unit + 8 * furthest;
    for (int64_t i = 0; i < A.rows; i++)
        if (form.labels[i] == candidate)
            modes.clusters +=
                form_cluster(form, i, radius, HARMLESS_GROWTH * unit, continuous, modes.clusters);
    return modes;
}

/* A cluster's diagonal block of T, and a subspace in its coordinates. */
typedef struct cluster {
    complex_schur form;
    int64_t first, size;
    span space;
    double complex *vector; /* workspace */
} cluster;

static cluster isolate_cluster(backend *host, complex_schur form, int64_t label, bool at_start) {
    int64_t size = gather_eigenvalues(form, label, at_start);
    span space = {scratch_complex(host, size, size), 0};
    return (cluster){form, at_start ? 0 : form.T.rows - size, size, space,
                     scratch_complex(host, size, 1).data};
}

/* Extends the subspace until the block, or its adjoint, maps it into itself but for this share of
 * its own largest entry. */
static void make_invariant(cluster *c, bool adjoint, double leak) {
    const double complex *block = &ENTRY(c->form.T, c->first, c->first);
    int64_t step = c->form.T.rows;
    double largest = 0;
    for (int64_t j = 0; j < c->size; j++)
        for (int64_t i = 0; i <= j; i++)
            largest = fmax(largest, cabs(block[i + j * step]));
    for (int64_t k = 0; k < c->space.rank && c->space.rank < c->size; k++) {
        for (int64_t i = 0; i < c->size; i++) {
            c->vector[i] = 0;
            for (int64_t j = 0; j < c->size; j++)
                c->vector[i] += (adjoint ? conj(block[j + i * step]) : block[i + j * step]) *
                                ENTRY(c->space.basis, j, k);
        }
        extend_span(&c->space, c->vector, leak * largest + SCHUR_ROUND_OFF * c->form.size);
    }
}

/* Component i of the cluster's vector j in the matrix's own units, and 0 if it is round-off. */
static double complex component(const cluster *c, int64_t i, int64_t j) {
    double complex entry = ENTRY(c->form.V, i, j);
    return cabs(entry) > SCHUR_ROUND_OFF ? entry * c->form.units[i] : 0;
}

/* V* H V over the cluster, with each vector of V divided by its entry of `sizes`, |V|' terms. Then
 * every entry has the same round-off, and a variance that is tiny but exact stands out from it. */
static complex_matrix seen_in_cluster(backend *host, const cluster *c, matrix H, matrix terms,
                                      matrix sizes) {
    int64_t d = H.rows;
    complex_matrix V = scratch_complex(host, d, c->size);
    complex_matrix seen = scratch_complex(host, c->size, c->size);
    for (int64_t j = 0; !failed(host) && j < c->size; j++) {
        double size = 0;
        for (int64_t i = 0; i < d; i++)
            size += cabs(component(c, i, j)) * terms.data[i];
        for (int64_t i = 0; size > 0 && i < d; i++)
            ENTRY(V, i, j) = component(c, i, j) / size;
        sizes.data[j] = size;
    }
    for (int64_t j = 0; !failed(host) && j < c->size; j++) {
        for (int64_t k = 0; k < d; k++) {
            double complex HV = 0;
            for (int64_t i = 0; i < d; i++)
                HV += *host_entry(H, i, k) * ENTRY(V, i, j);
            for (int64_t i = 0; i < c->size; i++)
                ENTRY(seen, i, j) += conj(ENTRY(V, k, i)) * HV;
        }
    }
    return seen;
}

/* Makes the cluster's subspace what H sees, at once or through the dynamics. A small pivot blurs
 * the range of H, and so allows a larger leak. */
static void find_seen(backend *host, cluster *c, matrix H, matrix terms) {
    const double least_leak = 1e-11, most_leak = 1e-8;
    matrix sizes = scratch(host, c->size, 1);
    complex_matrix seen = seen_in_cluster(host, c, H, terms, sizes);
    if (failed(host))
        return;
    double leak = least_leak;
    for (int64_t j = 0; j < c->size; j++) {
        pivot at = largest_entry(seen, j);
        if (at.size <= ENTRY_ROUND_OFF)
            break;
        eliminate(seen, at, j, j);
        for (int64_t i = 0; i < c->size; i++)
            c->vector[i] = ENTRY(seen, i, j) * sizes.data[i];
        extend_span(&c->space, c->vector, 0);
        leak = fmax(leak, fmin(SCHUR_ROUND_OFF / at.size, most_leak));
    }
    make_invariant(c, true, leak);
}

/* Appends the orthogonal complement of the cluster's subspace to the columns of `modes`. */
static void append_complement(cluster *c, complex_matrix *modes) {
    int64_t first = c->space.rank;
    for (int64_t j = 0; j < c->size; j++) {
        for (int64_t i = 0; i < c->size; i++)
            c->vector[i] = i == j;
        extend_span(&c->space, c->vector, 0.5 / sqrt((double)c->size));
    }
    for (int64_t j = first; j < c->space.rank; j++, modes->cols++)
        for (int64_t k = 0; k < c->size; k++)
            for (int64_t i = 0; i < modes->rows; i++)
                ENTRY(*modes, i, modes->cols) +=
                    ENTRY(c->form.V, i, k) * ENTRY(c->space.basis, k, j);
}

/* One cluster at a time, since a Krylov sequence through many eigenvalues magnifies round-off. */
complex_matrix unseen_marginal_modes(backend *host, spectrum modes, matrix H, matrix terms) {
    complex_matrix unseen = scratch_complex(host, H.rows, H.rows);
    unseen.cols = 0;
    for (int64_t label = 0; label < modes.clusters && !failed(host); label++) {
        int64_t start = mark(host);
        cluster c = isolate_cluster(host, modes.form, label, true);
        find_seen(host, &c, H, terms);
        if (!failed(host))
            append_complement(&c, &unseen);
        release_to(host, start);
    }
    return unseen;
}

static bool reaches_cluster(cluster *c, matrix B) {
    const double negligible = 1e-10;
    for (int64_t j = 0; j < B.cols; j++) {
        double length = 0;
        for (int64_t k = 0; k < c->size; k++)
            c->vector[k] = 0;
        for (int64_t i = 0; i < B.rows; i++) {
            double entry = *host_entry(B, i, j) / c->form.units[i];
            length = hypot(length, entry);
            for (int64_t k = 0; k < c->size; k++)
                c->vector[k] += conj(ENTRY(c->form.V, i, c->first + k)) * entry;
        }
        extend_span(&c->space, c->vector, negligible * length);
    }
    make_invariant(c, false, negligible);
    return c->space.rank == c->size;
}

bool reaches_lasting_modes(backend *host, spectrum modes, matrix B) {
    bool reaches = true;
    for (int64_t label = UNSTABLE_MODE; reaches && label < modes.clusters; label++) {
        int64_t start = mark(host);
        cluster c = isolate_cluster(host, modes.form, label, false);
        reaches = !failed(host) && (c.size == 0 || reaches_cluster(&c, B));
        release_to(host, start);
    }
    return reaches;
}

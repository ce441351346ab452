#include "plain.h"

#include "kernels/shared/philox.h"

static double draw(uint64_t seed, int64_t position, uint64_t turn) {
    philox_block bits = philox_bits(seed, turn, (uint64_t)position);
    return philox_uniform(bits.word[0], bits.word[1]);
}

static dense empty_slots(int64_t slots) {
    dense positions = dense_zeros(slots, 1);
    for (int64_t i = 0; i < slots; i++)
        positions.at[i] = -1;
    return positions;
}

typedef struct sums {
    long double count, first, second;
} sums;

static void take_in(sums *values, double value) {
    *values = (sums){values->count + 1, values->first + value,
                     values->second + (long double)value * value};
}

static double mean_plus(sums values, double deviations) {
    long double mean = values.first / values.count;
    return (double)(mean +
                    deviations * sqrtl(fmaxl(values.second / values.count - mean * mean, 0)));
}

typedef struct verdict {
    double of[CRITERION_COUNT];
} verdict;

static verdict judge(examples all, dense kept, int64_t position, tuning options) {
    static evidence known;
    verdict scores;
    gather_evidence(all, kept, options, &known);
    refit_scores(&known, all, position, scores.of);
    return scores;
}

dense plain_infors(examples all, int64_t slots, uint64_t seed, tuning options) {
    dense kept = empty_slots(slots);
    sums mics = {0, 0, 0};
    int64_t n = 0;
    for (int64_t t = 0; t < all.X.rows; t++) {
        double mic = judge(all, kept, t, options).of[MIC];
        if (n < slots || mic >= mean_plus(mics, options.gamma)) {
            n++;
            int64_t slot = n <= slots ? n - 1 : (int64_t)(draw(seed, t, 0) * (double)n);
            if (slot < slots)
                kept.at[slot] = (double)t;
        }
        take_in(&mics, mic);
    }
    return kept;
}

typedef struct greedy {
    examples all;
    tuning options;
    dense kept, is_counted;
    sums mics, learnabilities;
} greedy;

static void count_in(greedy *run, int64_t t) {
    verdict scores = judge(run->all, run->kept, t, run->options);
    take_in(&run->mics, scores.of[MIC]);
    take_in(&run->learnabilities, scores.of[LEARNABILITY]);
    run->is_counted.at[t] = 1;
}

typedef struct choice {
    int64_t index;
    double value;
} choice;

static choice better(choice best, int64_t index, double value) {
    return value > best.value ? (choice){index, value} : best;
}

static bool swap_greedily(greedy *run, int64_t first, int64_t end) {
    choice row = {-1, -INFINITY};
    for (int64_t t = first; t < end; t++) {
        verdict scores = judge(run->all, run->kept, t, run->options);
        if (run->is_counted.at[t] == 0 &&
            scores.of[LEARNABILITY] >= mean_plus(run->learnabilities, -1))
            row = better(row, t, scores.of[MIC]);
    }
    choice slot = {-1, -INFINITY};
    for (int64_t i = 0; row.index >= 0 && i < run->kept.rows; i++) {
        double held = run->kept.at[i];
        run->kept.at[i] = (double)row.index;
        slot = better(slot, i, -judge(run->all, run->kept, (int64_t)held, run->options).of[MIC]);
        run->kept.at[i] = held;
    }
    double deviation = mean_plus(run->mics, 1) - mean_plus(run->mics, 0);
    if (row.value + slot.value <= (1 + run->options.gamma) * deviation)
        return false;
    count_in(run, row.index);
    run->kept.at[slot.index] = (double)row.index;
    return true;
}

dense plain_infogs(examples all, int64_t slots, int64_t batch, tuning options) {
    dense opening = stream_part(all, 0, batch < all.X.rows ? batch : all.X.rows).X;
    all.X = dense_scaled(sqrt((double)(opening.rows * opening.cols)) / dense_norm(opening), all.X);
    greedy run = {.all = all,
                  .options = options,
                  .kept = empty_slots(slots),
                  .is_counted = dense_zeros(all.X.rows, 1)};
    for (int64_t first = 0; first < all.X.rows; first += batch) {
        int64_t end = first + batch < all.X.rows ? first + batch : all.X.rows;
        for (int64_t t = first; t < end && t < slots; t++) {
            count_in(&run, t);
            run.kept.at[t] = (double)t;
        }
        while (swap_greedily(&run, first, end))
            continue;
        for (int64_t t = first; t < end; t++)
            if (run.is_counted.at[t] == 0)
                count_in(&run, t);
    }
    return run.kept;
}

static double row_dot(dense X, int64_t a, int64_t b) {
    double total = 0;
    for (int64_t j = 0; j < X.cols; j++)
        total += AT(X, a, j) * AT(X, b, j);
    return total;
}

static double similarity(dense X, dense kept, int64_t t, uint64_t seed) {
    int64_t stored = t < kept.rows ? t : kept.rows;
    int64_t peers = stored < 10 ? stored : 10;
    dense is_peer = dense_zeros(kept.rows, 1);
    double largest = peers ? -1 : 0;
    for (int64_t i = 0; i < peers; i++) {
        int64_t last = stored - peers + i;
        int64_t slot = (int64_t)(draw(seed, t, (uint64_t)i) * (double)(last + 1));
        slot = is_peer.at[slot] != 0 ? last : slot;
        is_peer.at[slot] = 1;
        int64_t u = (int64_t)kept.at[slot];
        largest = fmax(largest, row_dot(X, t, u) / sqrt(row_dot(X, t, t) * row_dot(X, u, u)));
    }
    return 1 + largest;
}

static int64_t draw_in_proportion(dense weights, double uniform) {
    double total = 0;
    for (int64_t i = 0; i < weights.rows; i++)
        total += weights.at[i];
    int64_t drawn = 0;
    double reached = weights.at[0];
    while (reached <= uniform * total)
        reached += weights.at[++drawn];
    return drawn;
}

dense plain_gss(examples all, int64_t slots, uint64_t seed) {
    dense kept = empty_slots(slots);
    dense scores = dense_zeros(slots, 1);
    for (int64_t t = 0; t < all.X.rows; t++) {
        double c = similarity(all.X, kept, t, seed);
        int64_t i = t < slots ? t : draw_in_proportion(scores, draw(seed, t, 10));
        if (t < slots || (c < 1 && draw(seed, t, 11) < scores.at[i] / (scores.at[i] + c))) {
            kept.at[i] = (double)t;
            scores.at[i] = c;
        }
    }
    return kept;
}

static int64_t share_of(examples all, dense kept, double label) {
    int64_t share = 0;
    for (int64_t i = 0; i < kept.rows; i++)
        share += all.y.at[(int64_t)kept.at[i]] == label;
    return share;
}

/* Between a class's mean in the buffer and its mean over the rows up to t. */
static double mean_gap(examples all, dense kept, double label, int64_t t) {
    double squares = 0;
    for (int64_t j = 0; j < all.X.cols; j++) {
        sums held = {0, 0, 0};
        sums seen = {0, 0, 0};
        for (int64_t i = 0; i < kept.rows; i++)
            if (all.y.at[(int64_t)kept.at[i]] == label)
                take_in(&held, AT(all.X, (int64_t)kept.at[i], j));
        for (int64_t u = 0; u <= t; u++)
            if (all.y.at[u] == label)
                take_in(&seen, AT(all.X, u, j));
        squares += pow((double)(held.first / held.count - seen.first / seen.count), 2);
    }
    return squares;
}

static int64_t herding_slot(examples all, dense kept, int64_t t) {
    choice largest = {-1, -1};
    for (int64_t c = 0; c < all.outputs; c++)
        largest = better(largest, c, (double)share_of(all, kept, (double)c));
    bool is_short = (double)share_of(all, kept, all.y.at[t]) + 2 <= largest.value;
    double label = is_short ? (double)largest.index : all.y.at[t];
    choice slot = {-1, is_short ? -INFINITY : -mean_gap(all, kept, label, t)};
    for (int64_t i = 0; i < kept.rows; i++) {
        double held = kept.at[i];
        kept.at[i] = (double)t;
        if (all.y.at[(int64_t)held] == label)
            slot = better(slot, i, -mean_gap(all, kept, label, t));
        kept.at[i] = held;
    }
    return slot.index;
}

dense plain_herding(examples all, int64_t slots) {
    dense kept = empty_slots(slots);
    for (int64_t t = 0; t < all.X.rows; t++) {
        int64_t slot = t < slots ? t : herding_slot(all, kept, t);
        if (slot >= 0)
            kept.at[slot] = (double)t;
    }
    return kept;
}

#include "kernels/shared/philox.h"

#include <criterion/criterion.h>

#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>

Test(philox, equals_random123) {
    philox4x32_ctr_t counter = {{1, 2, 3, 4}};
    philox4x32_key_t key = {{5, 6}};
    for (int i = 0; i < 1000; i++) {
        philox_block bits = philox_bits((uint64_t)key.v[1] << 32 | key.v[0],
                                        (uint64_t)counter.v[3] << 32 | counter.v[2],
                                        (uint64_t)counter.v[1] << 32 | counter.v[0]);
        counter = philox4x32_R(10, counter, key);
        cr_assert_arr_eq(bits.word, counter.v, sizeof bits.word);
        key.v[i % 2] ^= counter.v[i % 4];
    }
}
#else
Test(philox, equals_random123) {
    cr_skip_test("Random123 is not installed (Debian: librandom123-dev)");
}
#endif

/* From the file kat_vectors of Random123. */
Test(philox, gives_the_known_answers) {
    const struct {
        uint64_t seed, stream, position;
        uint32_t words[4];
    } answers[] = {
        {0, 0, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {UINT64_MAX, UINT64_MAX, UINT64_MAX, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {0x299f31d0a4093822,
         0x0370734413198a2e,
         0x85a308d3243f6a88,
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (int i = 0; i < 3; i++) {
        philox_block bits = philox_bits(answers[i].seed, answers[i].stream, answers[i].position);
        cr_expect_arr_eq(bits.word, answers[i].words, sizeof bits.word);
    }
}

Test(philox, uniform_numbers_avoid_both_ends) {
    cr_expect_eq(philox_uniform(0, 0), 0x1p-53);
    cr_expect_eq(philox_uniform(UINT32_MAX, UINT32_MAX), 1 - 0x1p-53);
}

/* Each quadrant about a point holds the share that independent normals give it, to 4 sigma. */
Test(philox, pairs_are_normal_and_independent) {
    const int draws = 100000;
    const double corners[][2] = {{0, 0}, {-1, 0.5}, {2, -2}, {1, 9}, {9, -0.3}};
    for (int k = 0; k < 5; k++) {
        double share = erfc(-corners[k][0] / M_SQRT2) * erfc(-corners[k][1] / M_SQRT2) / 4;
        int inside = 0;
        for (int i = 0; i < draws; i++) {
            normal_pair pair = philox_normals(7, (uint64_t)k, (uint64_t)i);
            inside += pair.first < corners[k][0] && pair.second < corners[k][1];
        }
        cr_expect_float_eq(inside, draws * share, 4 * sqrt(draws * share * (1 - share)));
    }
}

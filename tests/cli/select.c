/* `c3l select`: what it keeps, and its checkpoints. */
#include "streams.h"

#include "io/io.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

COMMAND_SUITE(select);

enum { POLICY_COUNT = 8, CUT = 5 * 16 };
static const char *const POLICIES[POLICY_COUNT] = {"infors",   "infogs", "reservoir", "weighted",
                                                   "balanced", "gss",    "herding",   "trusted"};
#define SETTINGS "--slots 12 --batch 16 --seed 5 --eta 2 --gamma -0.5"

static void expect_counts_of_kept_rows(const json_t *report, stream rows) {
    const json_t *kept = json_object_get(report, "kept");
    json_int_t counts[STREAM_CLASSES] = {0};
    json_int_t previous = -1;
    cr_assert_eq(json_array_size(kept), 12);
    for (size_t i = 0; i < json_array_size(kept); i++) {
        json_int_t position = json_integer_value(json_array_get(kept, i));
        cr_assert(position > previous && position < STREAM_ROWS);
        counts[(int)rows.y.at[position]]++;
        previous = position;
    }
    for (size_t label = 0; label < STREAM_CLASSES; label++) {
        const json_t *count = json_array_get(json_object_get(report, "class_counts"), label);
        cr_expect_eq(json_integer_value(count), counts[label]);
    }
}

Test(select, every_policy_keeps_the_same_rows_in_one_run_or_two) {
    stream rows = draw_stream();
    save_stream("all.npz", rows, 0, STREAM_ROWS);
    write_stream_csv("head.csv", rows, 0, CUT);
    write_stream_csv("tail.csv", rows, CUT, STREAM_ROWS);
    for (int i = 0; i < POLICY_COUNT; i++) {
        const char *policy = POLICIES[i];
        json_t *whole = run_json("select all.npz " SETTINGS " --policy %s", policy);
        expect_counts_of_kept_rows(whole, rows);
        run_json("select head.csv " SETTINGS " --policy %s --classes 3 --state %s", policy, policy);
        json_t *continued = run_json("select tail.csv --batch 16 --state %s", policy);
        expect_same_selection(continued, whole);
        expect_value(continued, "seen", "240");
        expect_value(continued, "rows", "160");
        expect_value(continued, "class_names", "[\"zèbre\",\"cat, tabby\",\"7\"]");
    }
}

static bool keeps_the_same(const char *flags, const char *other_flags) {
    return json_equal(
        json_object_get(run_json("select all.npz --slots 12 %s", flags), "kept"),
        json_object_get(run_json("select all.npz --slots 12 %s", other_flags), "kept"));
}

Test(select, flags_and_weights_reach_the_policy) {
    stream rows = draw_stream();
    rows.weights.at[3] = rows.weights.at[130] = rows.weights.at[239] = 1e30;
    save_stream("all.npz", rows, 0, STREAM_ROWS);
    expect_value(run_json("select all.npz --slots 3 --policy weighted"), "kept", "[3,130,239]");
    cr_expect(keeps_the_same("--batch 1", "--batch 1000"));
    cr_expect(keeps_the_same("--policy infogs", "--policy infogs --batch 128"));
    cr_expect_not(keeps_the_same("--policy infogs", "--policy infogs --batch 4"));
    cr_expect_not(keeps_the_same("--policy infors", "--policy infors --seed 1"));
    cr_expect_not(keeps_the_same("--policy infors", "--policy infors --gamma 1"));
}

Test(select, reports_and_writes_the_choice) {
    save_stream("all.mat", draw_stream(), 0, STREAM_ROWS);
    json_t *report = run_json("select all.mat --slots 7 --out kept.npz");
    expect_value(report, "policy", "\"trusted\"");
    expect_value(report, "class_rows", "[100,100,40]");
    expect_value(report, "ignored", "[\"sample_weight\"]");
    cr_expect_geq(number(json_object_get(report, "seconds"), "read"), 0);
    cr_expect_geq(number(json_object_get(report, "seconds"), "select"), 0);
    dense kept = load("kept.npz", "kept");
    cr_assert_eq(kept.cols, 7);
    for (size_t i = 0; i < 7; i++) {
        cr_expect_eq(kept.at[i],
                     json_number_value(json_array_get(json_object_get(report, "kept"), i)));
    }
    expect_phrases(run_summary("select all.mat --slots 6 --policy balanced --state s"),
                   "240 rows of 3 features, with 3 classes|Kept 6 of 240 rows, by balanced|"
                   "40 16.7% 2 33.3% 2|Ignored sample_weight|Saved the buffer to s");
    expect_phrases(run_summary("select all.mat --state s"), "after the 240 rows that s had seen");
}

Test(select, the_example_stream_swamps_a_reservoir_but_not_herding) {
    run_summary("example stream --rows 2800 --out stream.npz");
    json_t *herding = run_json("select stream.npz --slots 100 --policy herding");
    expect_value(herding, "class_counts", "[10,10,10,10,10,10,10,10,10,10]");
    run_summary("example stream --rows 2800 --out stream.csv");
    expect_same_selection(run_json("select stream.csv --slots 100 --policy herding"), herding);
    const json_t *counts = json_object_get(
        run_json("select stream.npz --slots 100 --policy reservoir"), "class_counts");
    /* The long task is 71% of the stream. */
    cr_expect_gt(json_number_value(json_array_get(counts, 4)) +
                     json_number_value(json_array_get(counts, 5)),
                 55);
}

Test(select, degenerate_streams_work_under_every_policy) {
    write_text("same.csv", "x,label,sample_weight\n0,a,1\n0,a,1\n0,a,1\n");
    for (int i = 0; i < POLICY_COUNT; i++) {
        const char *policy = POLICIES[i];
        expect_value(run_json("select same.csv --slots 5 --policy %s", policy), "kept", "[0,1,2]");
        expect_value(run_json("select same.csv --slots 1 --policy %s --raw-features", policy),
                     "class_counts", "[1]");
    }
    run_summary("select same.csv --slots 5 --out kept.csv");
    char text[64];
    read_text("kept.csv", text, sizeof text);
    cr_expect_str_eq(text, "kept\n0\n1\n2\n");
}

typedef struct contents {
    void *bytes;
    size_t size;
} contents;

static contents read_whole(const char *path) {
    contents file = {0};
    io_error error;
    cr_assert(io_read_bytes(path, &file.bytes, &file.size, &error), "%s", error.message);
    return file;
}

static void write_whole(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

/* The checkpoint "state" must come through the failure unchanged. */
static void expect_state_kept(int code, const char *phrases, const char *arguments) {
    contents before = read_whole("state");
    expect_refusal(code, phrases, "select %s --state state", arguments);
    contents after = read_whole("state");
    cr_expect(before.size == after.size && memcmp(before.bytes, after.bytes, after.size) == 0);
    free(before.bytes);
    free(after.bytes);
}

Test(select, flags_may_repeat_a_checkpoint_but_not_contradict_it) {
    save_stream("all.npz", draw_stream(), 0, STREAM_ROWS);
    run_summary("select all.npz " SETTINGS " --state state");
    run_summary("select all.npz " SETTINGS
                " --policy trusted --classes 3 --sigma 0.3 --state state");
    expect_state_kept(2, "state: --slots 13 contradicts|has 12", "all.npz --slots 13");
    expect_state_kept(2, "--policy gss contradicts|has trusted", "all.npz --policy gss");
    expect_state_kept(2, "--classes 2 contradicts|has 3", "all.npz --classes 2");
    expect_state_kept(2, "--seed 0 contradicts|has 5", "all.npz --seed 0");
    expect_state_kept(2, "--eta 1 contradicts|has 2", "all.npz --eta 1");
    expect_state_kept(2, "--raw-features contradicts|without it", "all.npz --raw-features");
    expect_refusal(2, "select needs --slots M", "select all.npz");
    expect_refusal(2, "stale: there is no such checkpoint|--slots M",
                   "select all.npz --state stale");
}

Test(select, data_must_fit_the_checkpoint) {
    write_text("first.csv", "a,b,label\n1,2,cat\n3,4,dog\n");
    run_summary("select first.csv --slots 9 --classes 2 --state state");
    write_text("swapped.csv", "LABEL,B,A\ndog,6,5\n");
    json_t *report = run_json("select swapped.csv --state state");
    expect_value(report, "class_counts", "[1,2]");
    expect_value(report, "feature_names", "[\"A\",\"B\"]");

    write_text("new.csv", "a,b,label\n1,2,cat\n\n3,4,owl\n");
    expect_state_kept(2, "new.csv: line 4:|'owl'|2 classes|--classes", "new.csv");
    write_text("other.csv", "a,c,label\n1,2,cat\n");
    expect_state_kept(2, "no column of numbers 'b'|feature of state", "other.csv");
    write_text("more.csv", "a,b,c,label\n1,2,3,cat\n");
    expect_state_kept(2, "column 'c' is not a feature of state", "more.csv");
    write_json("wide.json", "'X': [[1, 2, 3]], 'y': [0]");
    expect_state_kept(2, "a row has 3 features, but those of state have 2", "wide.json");
    write_json("numbered.json", "'X': [[1, 2]], 'y': [0]");
    expect_state_kept(2, "labels are numbers, but those of state are text", "numbered.json");

    cr_assert_eq(remove("state"), 0);
    run_summary("select numbered.json --slots 9 --state state");
    expect_state_kept(2, "line 2: the label 'cat' is text, but state has numbers", "first.csv");
}

Test(select, a_checkpoint_takes_new_classes_and_sizes) {
    write_text("first.csv", "x,label\n1,cat\n2,cat\n3,cat\n9,dog\n");
    write_text("new.csv", "x,label\n20,owl\n");
    run_summary("select first.csv --slots 4 --state grows");
    json_t *report = run_json("select new.csv --state grows");
    expect_value(report, "class_names", "[\"cat\",\"dog\",\"owl\"]");
    expect_value(report, "class_counts", "[2,1,1]");
    expect_value(run_json("select new.csv --state grows --resize 3"), "class_counts", "[1,1,1]");
    expect_value(run_json("select first.csv --state grows --resize 9"), "stored", "7");
    run_summary("select first.csv --slots 4 --classes 2 --state state");
    expect_state_kept(2, "'owl'|a larger --classes", "new.csv");
    expect_value(run_json("select new.csv --state state --classes 4"), "class_counts", "[2,1,1,0]");
}

Test(select, policies_that_never_read_features_need_none) {
    write_text("full.csv", "x,label\n1,0\n2,0\n3,0\n4,1\n5,0\n6,1\n");
    write_text("files.csv", "file,label\na.png,0\nb.png,0\nc.png,0\nd.png,1\ne.png,0\nf.png,1\n");
    write_text("labels.csv", "label\n0\n0\n0\n1\n0\n1\n");
    write_json("labels.json", "'y': [0, 0, 0, 1, 0, 1]");
    const char *const files[] = {"files.csv", "labels.csv", "labels.json"};
    for (int i = 0; i < 6; i++) {
        const char *policy = i % 2 ? "reservoir" : "balanced";
        json_t *full = run_json("select full.csv --slots 2 --policy %s", policy);
        json_t *bare =
            run_json("select %s --slots 2 --policy %s --state s%d", files[i / 2], policy, i);
        cr_expect(json_equal(json_object_get(bare, "kept"), json_object_get(full, "kept")));
        expect_value(run_json("select %s --state s%d", files[i / 2], i), "seen", "12");
    }
    expect_refusal(2, "there are no features", "select files.csv --slots 2");
}

Test(select, a_damaged_checkpoint_is_refused_and_left_alone) {
    save_stream("all.npz", draw_stream(), 0, STREAM_ROWS);
    run_summary("select all.npz --slots 12 --state state");
    contents whole = read_whole("state");
    write_whole("state", whole.bytes, whole.size - 1);
    expect_state_kept(2, "c3l: state: ", "all.npz --slots 12");
    ((char *)whole.bytes)[whole.size / 2] ^= 1;
    write_whole("state", whole.bytes, whole.size);
    expect_state_kept(2, "c3l: state: ", "all.npz --slots 12");
    free(whole.bytes);
    write_text("state", "");
    expect_state_kept(2, "c3l: state: ", "all.npz --slots 12");
}

Test(select, a_failed_save_leaves_the_old_checkpoint_and_output) {
    save_stream("all.npz", draw_stream(), 0, STREAM_ROWS);
    run_summary("select all.npz --slots 100 --state state");
    /* Room for the output, but not for the checkpoint. */
    launch.file_size_limit = 2048;
    expect_state_kept(4, "state: cannot be written", "all.npz");
    launch.file_size_limit = 0;
    expect_failure(run("select all.npz --state state --out missing/kept.csv"), 4, "kept.csv");
    expect_value(run_json("select all.npz --state state"), "seen", "480");
}

Test(select, a_long_label_is_cut_between_characters) {
    char text[2048] = "x,label\n1,";
    for (size_t end = strlen(text), i = 0; i < 600; i++)
        memcpy(text + end + 2 * i, "é", 3);
    write_text("rows.csv", text);
    const json_t *names = json_object_get(run_json("select rows.csv --slots 1"), "class_names");
    cr_expect_eq(json_string_length(json_array_get(names, 0)), 1022);
}

Test(select, labels_that_differ_only_in_their_gaps_are_refused) {
    static const char *const twins[] = {"red\u00A0fox", "red  fox", "red fox\u00A0",
                                        "\" Red fox\""};
    for (size_t i = 0; i < sizeof twins / sizeof *twins; i++) {
        char text[64];
        (void)snprintf(text, sizeof text, "x,label\n1,red fox\n2,redfox\n3,%s\n", twins[i]);
        write_text("rows.csv", text);
        expect_refusal(2, "line 4|may or may not be the earlier 'red fox'",
                       "select rows.csv --slots 1");
    }
}

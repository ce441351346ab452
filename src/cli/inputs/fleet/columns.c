#include "cli/inputs/fleet/columns.h"

#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "io/arrays.h"
#include "io/text/csv_cells.h"
#include "io/text/numbers.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FLEET_NAME = FLEET_ARRAYS, COLUMN_COUNT };

/* The other name of q or r is that of a standard deviation. */
static const struct {
    const char *name, *other;
} COLUMNS[COLUMN_COUNT] = {
    {.name = "a"},   {.name = "c"}, {"q", "q_std"}, {"r", "r_std"}, {"loss_weight", "weight"},
    {.name = "name"}};

/* Where each column is, among those of the CSV or the entries of the other formats; -1 if absent.
 */
typedef struct layout {
    int64_t places[COLUMN_COUNT];
    bool has_other_name[COLUMN_COUNT];
    bool has_index; /* which stands in for the names */
} layout;

static int64_t place_count(const fleet_file *file) {
    return file->table ? table_column_count(file->table) : io_entry_count(file->source.file.source);
}

static const char *place_name(const fleet_file *file, int64_t place) {
    return file->table ? table_column_name(file->table, place)
                       : io_entry_name(file->source.file.source, place);
}

static bool find_place(const fleet_file *file, cli_job *job, const char *name, int64_t *place) {
    io_error error;
    return (file->table ? table_find(file->table, name, place, &error)
                        : io_find(file->source.file.source, name, place, &error)) ||
           job_fail_io(job, &error);
}

static bool fail_missing(const fleet_file *file, cli_job *job, int column) {
    for (int64_t place = 0; place < place_count(file); place++)
        report_append(file->report, "entries", report_text(place_name(file, place)));
    bool is_headless = file->table && !table_has_header(file->table);
    return fail(&job->why, EXIT_INVALID,
                "%s: %s is missing. A fleet of scalars needs the columns a, c, q (or q_std) and r "
                "(or r_std), and the file has %s",
                file->path, COLUMNS[column].name,
                is_headless ? "no header" : report_list(file->report, "entries").text);
}

static bool find_column(const fleet_file *file, cli_job *job, int column, layout *found) {
    int64_t *place = &found->places[column];
    int64_t other = -1;
    const char *other_name = COLUMNS[column].other;
    if (!find_place(file, job, COLUMNS[column].name, place) ||
        (other_name && !find_place(file, job, other_name, &other)))
        return false;
    if (*place >= 0 && other >= 0) {
        return fail(&job->why, EXIT_INVALID, "%s: %s and %s give the same term; keep only one",
                    file->path, place_name(file, *place), place_name(file, other));
    }
    found->has_other_name[column] = other >= 0;
    *place = other >= 0 ? other : *place;
    if (*place >= 0)
        report_append(file->report, "used", report_text(place_name(file, *place)));
    return *place >= 0 || column >= FLEET_WEIGHT || fail_missing(file, job, column);
}

static bool is_used(const fleet_file *file, const char *name) {
    const json_t *used = json_object_get(file->report, "used");
    for (size_t i = 0; i < json_array_size(used); i++)
        if (strcmp(json_string_value(json_array_get(used, i)), name) == 0)
            return true;
    return false;
}

/* pandas and R write the names of rows in front: as an index, or under the index's own name. */
static int64_t find_index(const fleet_file *file) {
    int64_t place = 0;
    while (table_column_is_index(file->table, place + 1))
        place++;
    const char *name = place_name(file, place);
    bool holds_names = table_column_is_index(file->table, place) || strcasecmp(name, "id") == 0 ||
                       csv_cell_kind(table_first_cell(file->table, place)) == CELL_WORD;
    return holds_names && !is_used(file, name) ? place : -1;
}

/* The other terms of a model, and other spellings of those that a fleet of scalars has. */
static bool looks_like_term(const char *name) {
    char lower[64] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    if (is_among(lower, "b|d|e|f|g|h|n|s|w|qu|wt|wgt|weights|weighting|lossweights|loss_weights|"
                        "gewicht|poids|peso") &&
        !strchr(lower, ' '))
        return true;
    size_t stem = strcspn(lower, " _.-");
    bool has_suffix = lower[stem] != '\0';
    lower[stem] = '\0';
    return strncmp(lower, "sigma", 5) == 0 || (has_suffix && is_among(lower, "a|c|q|r"));
}

static bool holds_numbers(const fleet_file *file, int64_t place) {
    io_shape shape;
    io_error unused;
    return file->table ? !csv_cell_is_name(table_first_cell(file->table, place))
                       : io_read_shape(file->source.file.source, place, &shape, &unused);
}

/* A sample time of 0, as MATLAB's Ts or python-control's dt, means continuous time. */
static bool check_discrete(const fleet_file *file, cli_job *job, int64_t place) {
    io_array steps = {0};
    io_error error;
    const char *first = file->table ? table_first_cell(file->table, place) : NULL;
    number parsed = {.value = 1};
    if (first && !number_parse(first, &parsed))
        return true;
    if (!first && io_read(file->source.file.source, place, &steps, &error) &&
        shape_count(shape_of(steps.view)) > 0)
        parsed.value = *(const double *)steps.view.data;
    io_array_free(&steps);
    return parsed.value != 0 ||
           fail(&job->why, EXIT_INVALID,
                "%s: %s = 0 says that the model is in continuous time, but a fleet of scalars is "
                "in discrete time. Sample it, or give stacks of matrices with --continuous",
                file->path, place_name(file, place));
}

/* A term is honoured or refused, never passed over. */
static bool check_unused(const fleet_file *file, cli_job *job, int64_t place) {
    const char *name = place_name(file, place);
    if (file->is_of_scalars && (strcasecmp(name, "Ts") == 0 || strcasecmp(name, "dt") == 0))
        return check_discrete(file, job, place);
    return !file->is_of_scalars || !looks_like_term(name) || !holds_numbers(file, place) ||
           fail(&job->why, EXIT_INVALID,
                "%s: '%.60s' looks like a term of the model, but a fleet of scalars has only a, c, "
                "q (or q_std), r (or r_std) and loss_weight (or weight). Fold it into those or "
                "give stacks of matrices; if it is no term, rename or remove it",
                file->path, name);
}

static bool find_columns(const fleet_file *file, cli_job *job, int first, layout *found) {
    for (int column = first; column < COLUMN_COUNT; column++)
        if (!find_column(file, job, column, found))
            return false;
    int64_t *names = &found->places[FLEET_NAME];
    found->has_index = file->table && *names < 0;
    *names = found->has_index ? find_index(file) : *names;
    if (found->has_index && *names >= 0 && *place_name(file, *names))
        report_append(file->report, "used", report_text(place_name(file, *names)));
    report_set(file->report, "ignored", json_array());
    for (int64_t place = 0; place < place_count(file); place++) {
        const char *name = place_name(file, place);
        if (!*name || is_used(file, name))
            continue;
        if (!check_unused(file, job, place))
            return false;
        report_append(file->report, "ignored", report_text(name));
    }
    return true;
}

/* A negative deviation that is to be skipped keeps its sign, so that the library finds it. */
static bool square_deviations(fleet_file *file, cli_job *job, int column) {
    double *values = (double *)file->arrays[column].data;
    bool is_shared = file->arrays[column].rank == 0;
    for (int64_t i = 0; i < (is_shared ? 1 : file->items.kept.count); i++) {
        if (values[i] < 0 && !job_has_option(job, "skip_invalid")) {
            return fail(&job->why, EXIT_INVALID,
                        "%s, %s: %s is %g, but a standard deviation cannot be negative", file->path,
                        job_item_place(&file->items, i).text, COLUMNS[column].other, values[i]);
        }
        values[i] *= fabs(values[i]);
    }
    return true;
}

static bool find_variances(fleet_file *file, cli_job *job, const layout *found) {
    return (!found->has_other_name[FLEET_Q] || square_deviations(file, job, FLEET_Q)) &&
           (!found->has_other_name[FLEET_R] || square_deviations(file, job, FLEET_R));
}

static bool read_rows(fleet_file *file, cli_job *job, const layout *found) {
    for (int column = 0; column < FLEET_ARRAYS; column++)
        if (found->places[column] >= 0)
            table_take_numbers(file->table, found->places[column], &file->stored[column]);
    if (found->places[FLEET_NAME] >= 0) {
        table_take_names(file->table, found->places[FLEET_NAME], &file->names);
        file->items.names = &file->names;
    }
    if (job_has_option(job, "skip_invalid"))
        table_allow_missing(file->table);
    table_show_progress(file->table, progress_show);
    table_keep_part(file->table, job->ranks->rank, job->ranks->size);
    io_error error;
    if (!table_read(file->table, &error))
        return job_fail_io(job, &error);
    /* The 0, 1, 2, ... of pandas' default index name nothing. */
    if (file->items.names && found->has_index &&
        !table_tally(file->table, found->places[FLEET_NAME])->has_own_names)
        file->items.names = NULL;
    return true;
}

/* The sums that end many a spreadsheet can pass for a subsystem. */
static bool check_last_row(const fleet_file *file, cli_job *job) {
    const job_items *items = &file->items;
    int64_t last = items->kept.count - 1;
    if (!items->names || last < 0 || items->kept.first + last + 1 < items->count)
        return true;
    const char *name = io_text(items->names, last);
    return (strcasecmp(name, "total") != 0 && strcasecmp(name, "sum") != 0) ||
           fail(&job->why, EXIT_INVALID,
                "%s, %s: the last row seems to hold sums; remove it, or rename it if it is a "
                "subsystem",
                file->path, job_item_place(items, last).text);
}

bool columns_read_table(fleet_file *file, cli_job *job) {
    io_error error;
    file->table = table_open(file->path, COLUMNS[FLEET_A].name, &error);
    if (!file->table)
        return job_fail_io(job, &error);
    layout found;
    if (!find_columns(file, job, FLEET_A, &found) || !read_rows(file, job, &found))
        return false;
    for (int column = 0; column < FLEET_ARRAYS; column++)
        file->arrays[column] = file->stored[column].view;
    file->items.table = file->table;
    file->items.kept = table_rows_kept(file->table);
    file->items.count = table_rows_in_file(file->table);
    return check_last_row(file, job) && find_variances(file, job, &found);
}

static bool measure_vector(fleet_file *file, cli_job *job, int64_t entry, int64_t *length) {
    input vector = {.name = place_name(file, entry)};
    const io_shape *shape = &vector.shape;
    io_error error;
    if (!io_read_shape(file->source.file.source, entry, &vector.shape, &error))
        return job_fail_io(job, &error);
    int long_axes = 0;
    *length = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        long_axes += shape->extent[axis] != 1;
        *length *= shape->extent[axis];
    }
    int64_t count = file->items.count;
    if (long_axes > 1 || *length == 0 || (shape->rank == 3 && shape->extent[0] != *length)) {
        return input_misfit(&file->source.file, &vector,
                            "it must be a vector with an entry for each subsystem, or one number");
    }
    return *length == 1 || count == 0 || *length == count ||
           input_misfit(&file->source.file, &vector,
                        "the file has %" PRId64 " subsystem%s; give as many, or one number for all",
                        count, plural(count));
}

static bool read_vector(fleet_file *file, cli_job *job, int column, int64_t entry) {
    int64_t length = 0;
    io_error error;
    if (!measure_vector(file, job, entry, &length))
        return false;
    bool is_shared = length < file->items.count;
    io_range range = is_shared ? (io_range){0, 1} : file->items.kept;
    if (!io_read_part(file->source.file.source, entry, range, &file->stored[column], &error))
        return job_fail_io(job, &error);
    const double *values = file->stored[column].view.data;
    file->arrays[column] =
        is_shared ? c3l_array_scalar(values) : c3l_array_vector(values, range.count);
    return true;
}

static bool read_names(fleet_file *file, cli_job *job, int64_t entry) {
    io_error error;
    if (!io_read_texts(file->source.file.source, entry, &file->names, &error))
        return job_fail_io(job, &error);
    if (file->names.count != file->items.count) {
        return fail(&job->why, EXIT_INVALID,
                    "%s: %s holds %" PRId64 " name%s for %" PRId64 " subsystem%s; give one each",
                    file->path, place_name(file, entry), file->names.count,
                    plural(file->names.count), file->items.count, plural(file->items.count));
    }
    io_texts_keep(&file->names, file->items.kept);
    file->items.names = &file->names;
    return true;
}

static bool read_vectors(fleet_file *file, cli_job *job, int first, const layout *found) {
    for (int column = first; column < FLEET_ARRAYS; column++)
        if (found->places[column] >= 0 && !read_vector(file, job, column, found->places[column]))
            return false;
    return found->places[FLEET_NAME] < 0 || read_names(file, job, found->places[FLEET_NAME]);
}

/* The first vector gives the number of subsystems. With none, there is one. */
static bool count_subsystems(fleet_file *file, cli_job *job, const layout *found) {
    job_items *items = &file->items;
    for (int column = 0; column < FLEET_ARRAYS; column++) {
        int64_t length = 1;
        if (found->places[column] >= 0 &&
            !measure_vector(file, job, found->places[column], &length))
            return false;
        items->count = length > 1 ? length : items->count;
    }
    items->count += items->count == 0;
    items->kept = team_share(job->ranks, items->count);
    return job_check_count(job, items->kept.count) &&
           memory_check(job, FLEET_ARRAYS * (double)items->kept.count);
}

bool columns_read_vectors(fleet_file *file, cli_job *job) {
    layout found;
    return find_columns(file, job, FLEET_A, &found) && count_subsystems(file, job, &found) &&
           read_vectors(file, job, FLEET_A, &found) && find_variances(file, job, &found);
}

bool columns_read_beside_stacks(fleet_file *file, cli_job *job) {
    layout found;
    return find_columns(file, job, FLEET_WEIGHT, &found) &&
           read_vectors(file, job, FLEET_WEIGHT, &found);
}

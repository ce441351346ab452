/* libzip reads its members only when the archive is closed, when the caller's arrays may be gone.
 * They wait, one after another, in the file that the archive then replaces. So none is held twice
 * in memory, and any number of them take one descriptor. */
#include "io/failure.h"
#include "io/formats.h"
#include "io/npy.h"

#include <errno.h>
#include <stdlib.h>
#include <zip.h>

typedef struct npz_output {
    zip_t *archive;
    FILE *spool;
    const char *path;
} npz_output;

static bool report_write_error(zip_error_t *cause, io_error *error) {
    if (zip_error_code_zip(cause) == ZIP_ER_MEMORY)
        return out_of_memory(error);
    if (zip_error_system_type(cause) == ZIP_ET_SYS)
        return cannot_write(error, zip_error_code_system(cause));
    return FAIL(error, IO_WRITE_FAILED, "cannot be written (%s)", zip_error_strerror(cause));
}

static void discard_npz(void *state) {
    npz_output *output = state;
    if (output->spool)
        (void)fclose(output->spool);
    if (output->archive)
        zip_discard(output->archive);
    free(output);
}

static bool open_output(npz_output *output, io_error *error) {
    int code = 0;
    output->archive = zip_open(output->path, ZIP_CREATE | ZIP_TRUNCATE, &code);
    if (!output->archive) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        report_write_error(&cause, error);
        zip_error_fini(&cause);
        return false;
    }
    output->spool = fopen(output->path, "wbe");
    return output->spool || cannot_write(error, errno);
}

static void *create_npz(const char *path, io_error *error) {
    npz_output *output = malloc(sizeof *output);
    if (!output) {
        out_of_memory(error);
        return NULL;
    }
    *output = (npz_output){.path = path};
    if (open_output(output, error))
        return output;
    discard_npz(output);
    return NULL;
}

/* Of what the spool holds from `start` on. Deflate is slow, and gains little on doubles. */
static bool add_member(npz_output *output, const char *name, off_t start, io_error *error) {
    zip_t *archive = output->archive;
    char file_name[256];
    (void)snprintf(file_name, sizeof file_name, "%s.npy", name);
    zip_source_t *contents =
        zip_source_file(archive, output->path, (zip_uint64_t)start, ftello(output->spool) - start);
    zip_int64_t index =
        contents ? zip_file_add(archive, file_name, contents, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0)
        zip_source_free(contents);
    return (index >= 0 &&
            zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0) ||
           report_write_error(zip_get_error(archive), error);
}

static bool write_npz(void *state, const char *name, c3l_array view, io_error *error) {
    npz_output *output = state;
    off_t start = ftello(output->spool);
    return npy_write(output->spool, view, error) && add_member(output, name, start, error);
}

static bool write_npz_text(void *state, const table_column *column, int64_t rows, io_error *error) {
    npz_output *output = state;
    off_t start = ftello(output->spool);
    return npy_write_text(output->spool, column, rows, error) &&
           add_member(output, column->name, start, error);
}

static bool finish_npz(void *state, io_error *error) {
    npz_output *output = state;
    bool is_written = fclose(output->spool) == 0 || cannot_write(error, errno);
    output->spool = NULL;
    is_written = is_written && (zip_close(output->archive) == 0 ||
                                report_write_error(zip_get_error(output->archive), error));
    if (is_written)
        output->archive = NULL;
    discard_npz(output);
    return is_written;
}

const format_writer *npz_writer(io_error *error) {
    static const format_writer writer = {create_npz, write_npz, write_npz_text, finish_npz,
                                         .discard = discard_npz};
    (void)error;
    return &writer;
}

/* A .npz is a zip archive with one .npy member an array. */
#include "io/failure.h"
#include "io/formats.h"
#include "io/npy.h"
#include "io/paths.h"

#include <string.h>
#include <zip.h>

static bool report_zip_error(zip_error_t *cause, io_error *error) {
    int code = zip_error_code_zip(cause);
    if (code == ZIP_ER_MEMORY)
        return out_of_memory(error);
    if (zip_error_system_type(cause) == ZIP_ET_SYS && code != ZIP_ER_SEEK)
        return cannot_read(error, zip_error_code_system(cause));
    return REFUSE(error, "cannot be unpacked as a .npz (%s): " DAMAGED, zip_error_strerror(cause));
}

static bool list_members(io_source *source, zip_t *archive, io_error *error) {
    int64_t count = zip_get_num_entries(archive, 0);
    for (int64_t i = 0; i < count; i++) {
        const char *name = zip_get_name(archive, (zip_uint64_t)i, ZIP_FL_ENC_RAW);
        if (!name)
            return report_zip_error(zip_get_error(archive), error);
        size_t length = strlen(name) - (path_has_extension(name, ".npy") ? strlen(".npy") : 0);
        if (!source_add_entry(source, name, length, i, error))
            return false;
        if (strcmp(name, "arr_0.npy") == 0)
            source->advice = "name the arrays when saving: numpy.savez(file, A=A, C=C, ...)";
        if (strcmp(name, "format.npy") == 0)
            source->advice = "it is one sparse matrix; put one file a matrix into a folder (A.npz, "
                             "C.npz and so on), and give the folder";
    }
    return true;
}

static bool open_npz(io_source *source, io_error *error) {
    if (source->file_size == 0)
        return REFUSE(error, "it is empty: " DAMAGED);
    int code = 0;
    source->state = zip_open(source->path, ZIP_RDONLY, &code);
    if (source->state)
        return list_members(source, source->state, error);
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    report_zip_error(&cause, error);
    zip_error_fini(&cause);
    return false;
}

static void close_npz(io_source *source) {
    zip_discard(source->state);
}

static bool read_member_bytes(void *member, void *bytes, size_t count, io_error *error) {
    zip_int64_t received = zip_fread(member, bytes, count);
    if (received < 0)
        return report_zip_error(zip_file_get_error(member), error);
    return (size_t)received == count || REFUSE(error, "it ends early: " DAMAGED);
}

/* The archive's directory is a header too, and may claim more than there is. */
static bool check_member_size(const zip_stat_t *status, int64_t file_size, io_error *error) {
    const zip_uint64_t needed = ZIP_STAT_SIZE | ZIP_STAT_COMP_SIZE | ZIP_STAT_COMP_METHOD;
    if ((status->valid & needed) != needed)
        return REFUSE(error, "the archive does not give its size: " DAMAGED);
    if (status->comp_method != ZIP_CM_STORE && status->comp_method != ZIP_CM_DEFLATE)
        return REFUSE(error, "it is compressed in a way that NumPy does not use; save it with "
                             "numpy.savez or savez_compressed");
    zip_uint64_t ratio = status->comp_method == ZIP_CM_STORE ? 1 : MAX_DEFLATE_RATIO;
    if (status->comp_size > (zip_uint64_t)file_size || status->size / ratio > status->comp_size)
        return REFUSE(error, "the archive claims more than the file holds: " DAMAGED);
    return true;
}

static bool open_member(io_source *source, const source_entry *entry, byte_stream *stream,
                        io_error *error) {
    zip_t *archive = source->state;
    zip_stat_t status;
    if (zip_stat_index(archive, (zip_uint64_t)entry->position, 0, &status) != 0)
        return report_zip_error(zip_get_error(archive), error);
    if (!check_member_size(&status, source->file_size, error))
        return false;
    zip_file_t *member = zip_fopen_index(archive, (zip_uint64_t)entry->position, 0);
    *stream = (byte_stream){read_member_bytes, member, (int64_t)status.size};
    return member || report_zip_error(zip_get_error(archive), error);
}

/* libzip compares the checksum only when a read meets the member's end. */
static bool verify_checksum(zip_file_t *member, io_error *error) {
    char rest[1 << 14];
    zip_int64_t received = 1;
    while (received > 0)
        received = zip_fread(member, rest, sizeof rest);
    return received == 0 || report_zip_error(zip_file_get_error(member), error);
}

static bool read_npz_shape(io_source *source, source_entry *entry, io_shape *shape,
                           io_error *error) {
    byte_stream stream = {0};
    if (!open_member(source, entry, &stream, error))
        return false;
    bool is_read = npy_read_shape(stream, shape, error);
    zip_fclose(stream.handle);
    return is_read;
}

/* Closes a member whose reading has succeeded or failed. */
static bool finish_member(byte_stream stream, bool is_read, io_error *error) {
    is_read = is_read && verify_checksum(stream.handle, error);
    zip_fclose(stream.handle);
    return is_read;
}

static bool read_npz(io_source *source, source_entry *entry, io_array *array, io_error *error) {
    byte_stream stream = {0};
    return open_member(source, entry, &stream, error) &&
           finish_member(stream, npy_read(stream, array, error), error);
}

static bool read_npz_part(io_source *source, source_entry *entry, io_range range, io_array *array,
                          io_error *error) {
    byte_stream stream = {0};
    return open_member(source, entry, &stream, error) &&
           finish_member(stream, npy_read_part(stream, range, array, error), error);
}

static bool read_npz_texts(io_source *source, source_entry *entry, io_texts *texts,
                           io_error *error) {
    byte_stream stream = {0};
    return open_member(source, entry, &stream, error) &&
           finish_member(stream, npy_read_texts(stream, texts, error), error);
}

const format_reader *npz_reader(io_error *error) {
    static const format_reader reader = {open_npz,  read_npz_shape, read_npz,
                                         close_npz, read_npz_part,  read_npz_texts};
    (void)error;
    return &reader;
}

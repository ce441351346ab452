/* What a format provides. Its messages leave out the file and the array, which the caller adds. */
#ifndef C3L_IO_FORMATS_H
#define C3L_IO_FORMATS_H

#include "io/table.h"

typedef enum variable_kind {
    VARIABLE_DAMAGED,
    VARIABLE_DENSE,
    VARIABLE_SPARSE, /* any matrix of which the file does not list every entry */
    VARIABLE_TEXT,
    VARIABLE_CELL,
    VARIABLE_OBJECT /* or a struct, a function handle, or whatever else */
} variable_kind;

/* What a MATLAB or Octave file tells of a variable before its values. */
typedef struct variable_info {
    variable_kind kind;
    bool is_complex;
    io_shape shape; /* with a stack's number last; the rank may be over 3 */
} variable_info;

typedef struct source_entry {
    char *name;
    char *file;       /* in a folder, the entry's own path */
    int64_t position; /* the format's own number for it */
    int64_t most;     /* as io_limit_table has set it, or 0 */
    variable_info variable;
} source_entry;

typedef struct format_reader {
    /* Sets the source's state, and adds its entries. `close` is called if there is a state. */
    bool (*open)(io_source *source, io_error *error);
    /* Fails by REFUSE_KIND for an entry that is sound, but no array of numbers. */
    bool (*read_shape)(io_source *source, source_entry *entry, io_shape *shape, io_error *error);
    /* It may give a list of entries. On failure the caller frees whatever `array` was given. */
    bool (*read)(io_source *source, source_entry *entry, io_array *array, io_error *error);
    void (*close)(io_source *source);
    /* io_read_part, which is given only ranges that fit. It may be NULL. */
    bool (*read_part)(io_source *source, source_entry *entry, io_range range, io_array *array,
                      io_error *error);
    /* Called when `read_shape` has failed. */
    bool (*read_texts)(io_source *source, source_entry *entry, io_texts *texts, io_error *error);
} format_reader;

struct io_source {
    const format_reader *reader;
    void *state;
    char *path;
    int64_t file_size;
    source_entry *entries;
    int64_t entry_count;
    size_t entries_capacity;
    const char *advice; /* for io_advice_on_missing */
};

typedef struct format_writer {
    /* Returns the state that the others take; NULL on failure. `path` outlives it. */
    void *(*create)(const char *path, io_error *error);
    bool (*write)(void *state, const char *name, c3l_array view, io_error *error);
    bool (*write_text)(void *state, const table_column *column, int64_t rows, io_error *error);
    /* Both free the state. */
    bool (*finish)(void *state, io_error *error);
    void (*discard)(void *state);
    /* As io_check_size; NULL if the format has no limit. */
    bool (*check_size)(int64_t numbers, io_error *error);
    /* NULL if it has no sparse matrices. */
    bool (*write_sparse)(void *state, const char *name, io_sparse matrix, io_error *error);
} format_writer;

/* Each is NULL, with the reason, if the format's library is missing. */
const format_reader *npz_reader(io_error *error);
const format_reader *mat_reader(io_error *error);
const format_reader *json_reader(io_error *error);
const format_reader *folder_reader(io_error *error);
const format_writer *npz_writer(io_error *error);
const format_writer *mat_writer(io_error *error);

/* Returns the new entry, which is valid until the next is added; NULL on failure. */
source_entry *source_add_entry(io_source *source, const char *name, size_t name_length,
                               int64_t position, io_error *error);

#endif

#include "names.h"

#include "io/failure.h"
#include "io/texts.h"

#include <stdlib.h>
#include <string.h>

static bool take_rows(const char *units, size_t unit, size_t rows, size_t width, io_texts *texts,
                      io_error *error) {
    const char *encoding = unit == 1 ? "UTF-8" : unit == 2 ? "UTF-16" : HOST_UTF32;
    recoder coder = {0};
    char *stored = malloc(width * unit);
    bool is_taken = stored || out_of_memory(error);
    for (size_t row = 0; is_taken && row < rows; row++) {
        for (size_t i = 0; i < width; i++)
            memcpy(stored + i * unit, units + (row + i * rows) * unit, unit);
        is_taken = recode(&coder, "UTF-8", encoding, stored, width * unit, error);
        while (is_taken && coder.size > 0 && coder.text[coder.size - 1] == ' ')
            coder.text[--coder.size] = '\0';
        is_taken = is_taken && io_texts_append(texts, coder.text, error);
    }
    recoder_free(&coder);
    free(stored);
    return is_taken;
}

static bool take_matrix(const matvar_t *variable, io_texts *texts, io_error *error) {
    size_t rows = variable->dims[0], width = variable->dims[1], size = variable->nbytes;
    if (rows * width == 0)
        return io_texts_append(texts, "", error);
    const char *units = variable->data;
    recoder wide = {0};
    if (units && variable->data_type == MAT_T_UTF8 && size != rows * width) {
        units = recode(&wide, HOST_UTF32, "UTF-8", units, size, error) ? wide.text : NULL;
        size = wide.size;
    }
    bool is_taken = units && size >= rows * width
                        ? take_rows(units, size / (rows * width), rows, width, texts, error)
                        : REFUSE(error, "its text does not match its header: " DAMAGED);
    recoder_free(&wide);
    return is_taken;
}

static bool is_matrix_of(const matvar_t *variable, enum matio_classes class) {
    return variable && variable->class_type == class && variable->rank == 2 && variable->dims;
}

static bool refuse_type(io_error *error) {
    return REFUSE(error, "it is not a list of names; save a character matrix or a cell array of "
                         "character vectors, as cellstr makes");
}

bool mat_take_names(const matvar_t *variable, io_texts *texts, io_error *error) {
    if (is_matrix_of(variable, MAT_C_CHAR))
        return take_matrix(variable, texts, error);
    if (!is_matrix_of(variable, MAT_C_CELL) || !variable->data)
        return refuse_type(error);
    matvar_t *const *cells = variable->data;
    for (size_t i = 0; i < variable->nbytes / sizeof(matvar_t *); i++) {
        if (!is_matrix_of(cells[i], MAT_C_CHAR) || cells[i]->dims[0] > 1)
            return refuse_type(error);
        if (!take_matrix(cells[i], texts, error))
            return false;
    }
    return true;
}

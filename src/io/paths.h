/* File names. */
#ifndef C3L_IO_PATHS_H
#define C3L_IO_PATHS_H

#include <stdbool.h>

#define WORKBOOK_EXTENSIONS ".xlsx .xlsm .xlsb .xls .ods .numbers"

/* `extensions` is a list such as ".csv .txt". Letter case is free. */
bool path_has_extension(const char *path, const char *extensions);
/* The path of `name` in the folder that holds `path`. The caller frees it; NULL without memory. */
char *path_beside(const char *path, const char *name);
/* What follows the last slash. */
const char *path_base(const char *path);

/* Whether two paths lead to one file or, where there is none yet, to one name in one folder. */
bool path_is_same(const char *one, const char *other);
bool path_is_open_as(const char *path, int descriptor);

#endif

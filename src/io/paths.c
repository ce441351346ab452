#include "io/paths.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool path_has_extension(const char *path, const char *extensions) {
    const char *extension = strrchr(path, '.');
    if (!extension)
        return false;
    size_t length = strlen(extension);
    for (const char *next = extensions; next; next = strchr(next + 1, '.'))
        if (strcspn(next, " ") == length && strncasecmp(next, extension, length) == 0)
            return true;
    return false;
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_beside(const char *path, const char *name) {
    char *joined = NULL;
    return asprintf(&joined, "%.*s%s", (int)(path_base(path) - path), path, name) < 0 ? NULL
                                                                                      : joined;
}

static bool is_one_file(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool stat_folder(const char *path, struct stat *status) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(path_base(path) - path), path);
    return stat(folder, status) == 0;
}

bool path_is_same(const char *one, const char *other) {
    struct stat first, second;
    bool are_found = (stat(one, &first) == 0 && stat(other, &second) == 0) ||
                     (strcmp(path_base(one), path_base(other)) == 0 && stat_folder(one, &first) &&
                      stat_folder(other, &second));
    return are_found && is_one_file(&first, &second);
}

bool path_is_open_as(const char *path, int descriptor) {
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           is_one_file(&named, &opened);
}

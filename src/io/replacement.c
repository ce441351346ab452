#include "io/replacement.h"

#include "io/failure.h"
#include "io/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, PERMISSION_BITS = 0777, OWNER_ONLY = 0600, AS_UMASK_ALLOWS = 0666 };

static replacement *planned;
static pthread_mutex_t planned_mutex = PTHREAD_MUTEX_INITIALIZER;

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static bool follow_links(replacement *file, const char *path, io_error *error) {
    file->target = strdup(path);
    for (int links = 0; file->target && links < MAX_LINKS; links++) {
        char link[PATH_MAX] = {0};
        if (readlink(file->target, link, sizeof link - 1) < 0)
            return true;
        char *next = link[0] == '/' ? strdup(link) : path_beside(file->target, link);
        free(file->target);
        file->target = next;
    }
    return file->target ? cannot_write(error, ELOOP) : out_of_memory(error);
}

static bool check_target(const char *target, io_error *error) {
    struct stat status;
    if (stat(target, &status) != 0)
        return errno == ENOENT || cannot_write(error, errno);
    if (!S_ISREG(status.st_mode))
        return FAIL(error, IO_WRITE_FAILED,
                    "cannot be written, as it is a folder or a device; choose another name");
    return access(target, W_OK) == 0 || cannot_write(error, errno);
}

/* Returns the new file's descriptor and sets *name, or returns -1. Unlike mkstemp, this lets the
 * umask and the folder's default permissions apply. */
static int create_beside(const char *path, mode_t mode, char **name, io_error *error) {
    int code = EEXIST;
    for (unsigned attempt = 0; code == EEXIST; attempt++) {
        char base[64];
        (void)snprintf(base, sizeof base, ".c3l-%ld-%u.tmp", (long)getpid(), attempt);
        *name = path_beside(path, base);
        int descriptor = *name ? open(*name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode) : -1;
        if (descriptor >= 0)
            return descriptor;
        code = errno;
        free(*name);
        *name = NULL;
    }
    cannot_write(error, code);
    return -1;
}

static bool is_planned(const char *path) {
    pthread_mutex_lock(&planned_mutex);
    const replacement *other = planned;
    while (other && !path_is_same(path, other->target))
        other = other->next;
    pthread_mutex_unlock(&planned_mutex);
    return other != NULL;
}

static void set_planned(replacement *file, bool is_listed) {
    pthread_mutex_lock(&planned_mutex);
    replacement **link = &planned;
    while (*link && *link != file)
        link = &(*link)->next;
    *link = is_listed ? file : file->next;
    pthread_mutex_unlock(&planned_mutex);
}

bool replacement_check_input(const char *path, io_error *error) {
    return !is_planned(path) ||
           REFUSE(error, "an output would overwrite a file that this command reads or writes; "
                         "choose another name for the output");
}

bool replacement_plan(replacement *file, const char *path, io_error *error) {
    *file = (replacement){0};
    if (!follow_links(file, path, error) || !check_target(file->target, error) ||
        !replacement_check_input(file->target, error))
        return false;
    set_planned(file, true);
    char *probe = NULL;
    int descriptor = create_beside(file->target, OWNER_ONLY, &probe, error);
    if (descriptor < 0)
        return false;
    close(descriptor);
    unlink(probe);
    free(probe);
    return true;
}

/* The lock is on a file beside the target, which may not exist yet and is replaced by another. A
 * holder removes that file before letting go, so a lock counts only while its file has the name. */
static int lock_file(const char *name) {
    for (;;) {
        int descriptor = open(name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, AS_UMASK_ALLOWS);
        if (descriptor < 0)
            return -1;
        int code = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        if (!code && path_is_open_as(name, descriptor))
            return descriptor;
        close(descriptor);
        errno = code;
        if (code)
            return -1;
    }
}

bool replacement_lock(replacement *file, io_error *error) {
    char base[NAME_MAX];
    (void)snprintf(base, sizeof base, ".c3l-%.200s.lock", path_base(file->target));
    char *name = path_beside(file->target, base);
    if (!name)
        return out_of_memory(error);
    file->lock_descriptor = lock_file(name);
    if (file->lock_descriptor >= 0) {
        file->lock = name;
        return true;
    }
    if (errno == EWOULDBLOCK)
        failure_set(error, IO_WRITE_FAILED,
                    "another run is using it; try again when that has ended");
    else
        failure_set(error, IO_WRITE_FAILED, "cannot lock %s: %s", name, strerror(errno));
    free(name);
    return false;
}

bool replacement_begin(replacement *file, io_error *error) {
    /* The old file may be private, so its successor is too until it takes the old permissions. */
    mode_t mode = access(file->target, F_OK) == 0 ? OWNER_ONLY : AS_UMASK_ALLOWS;
    int descriptor = create_beside(file->target, mode, &file->temporary, error);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0;
}

/* As far as the user's rights and the file system allow: neither is worth losing a result for. */
static void inherit_permissions(int descriptor, const char *target) {
    struct stat old;
    if (stat(target, &old) != 0)
        return;
    bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
    fchmod(descriptor, old.st_mode & PERMISSION_BITS & (same_group ? ~0U : ~(mode_t)S_IRWXG));
}

bool replacement_flush(replacement *file, io_error *error) {
    int descriptor = open(file->temporary, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_write(error, errno);
    inherit_permissions(descriptor, file->target);
    bool is_flushed = fsync(descriptor) == 0 || cannot_write(error, errno);
    close(descriptor);
    return is_flushed;
}

static bool exchange(const replacement *file) {
    return renameat2(AT_FDCWD, file->temporary, AT_FDCWD, file->target, RENAME_EXCHANGE) == 0;
}

bool replacement_commit(replacement *file, io_error *error) {
    if (!check_target(file->target, error))
        return false;
    file->was_absent = access(file->target, F_OK) != 0;
    if (exchange(file))
        return true;
    if (rename(file->temporary, file->target) != 0)
        return cannot_write(error, errno);
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

void replacement_undo(replacement *file) {
    if (file->temporary)
        exchange(file);
    else if (file->was_absent)
        unlink(file->target);
}

void replacement_free(replacement *file) {
    set_planned(file, false);
    if (file->temporary)
        unlink(file->temporary);
    if (file->lock) {
        unlink(file->lock);
        close(file->lock_descriptor);
    }
    free(file->temporary);
    free(file->lock);
    free(file->target);
    *file = (replacement){0};
}

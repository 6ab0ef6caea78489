/* The file descriptor behind an output, and how a finished file takes its place. */
#ifndef WKI_FORMATS_DESTINATION_H
#define WKI_FORMATS_DESTINATION_H

#include "core/context.h"

#include <limits.h>
#include <signal.h>
#include <sys/stat.h>

typedef struct {
    int fd;
    bool owns_fd;
    bool staged;                    /* fd is a temporary file that will become target */
    volatile sig_atomic_t has_name; /* and it exists under the name in temporary */
    bool replaces_input;            /* then target must still be as in original */
    struct stat original;           /* of the file that is replaced; else zero */
    char target[PATH_MAX];
    char temporary[PATH_MAX + 64];
} wki_destination;

enum { WKI_INPUT_CHANGED = -1 };

static inline bool wki_same_file(const struct stat *one, const struct stat *other)
{
    return S_ISREG(one->st_mode) && one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* path is NULL for standard output. Each of these gives 0 or an errno value. */
int wki_destination_open(wki_destination *to, const char *path);
int wki_destination_commit(wki_destination *to); /* or WKI_INPUT_CHANGED */

/* Gives a staged file its hidden name now, so that other processes can open it. */
int wki_destination_name(wki_destination *to);

/* Safe in a signal handler. */
void wki_destination_abandon(const wki_destination *to);
void wki_destination_close(wki_destination *to);

/* Writes every byte, at offset or, if that is negative, at the descriptor's own position. */
int wki_write_all(int fd, const void *bytes, size_t count, int64_t offset);

#endif

/* An entry is a file named after its key's hash: a header, the key, then the value. */
#include "core/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char MAGIC[8] = "wkcache1";

typedef struct {
    char magic[sizeof MAGIC];
    uint64_t key_bytes, value_bytes, value_hash;
} header;

/* 64-bit FNV-1a. */
static uint64_t hash(const void *data, size_t bytes)
{
    uint64_t state = 0xCBF29CE484222325ULL;
    for (size_t i = 0; i < bytes; i++)
        state = (state ^ ((const uint8_t *)data)[i]) * 0x100000001B3ULL;
    return state;
}

static bool path_of(const char *name, char *path)
{
    const char *root = secure_getenv("XDG_CACHE_HOME");
    const char *below = "";
    /* The XDG base directory specification has relative paths ignored. */
    if (!root || root[0] != '/') {
        root = secure_getenv("HOME");
        below = "/.cache";
    }
    return root && root[0] == '/' &&
           snprintf(path, PATH_MAX, "%s%s/warpkit/%s", root, below, name) < PATH_MAX;
}

bool wki_cache_path(const char *shelf, const char *key, char *path)
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s/%016" PRIx64, shelf, hash(key, strlen(key)));
    return path_of(name, path);
}

static void *read_entry(FILE *file, const char *key, size_t *bytes)
{
    struct stat facts;
    header head;
    size_t key_bytes = strlen(key);
    /* Entries may be code that will run, so only the user's own count. */
    if (fstat(fileno(file), &facts) != 0 || facts.st_uid != geteuid() ||
        fread(&head, sizeof head, 1, file) != 1 || memcmp(head.magic, MAGIC, sizeof MAGIC) != 0)
        return NULL;
    size_t body_bytes = (size_t)facts.st_size - sizeof head;
    if (head.key_bytes != key_bytes || body_bytes < key_bytes ||
        head.value_bytes != body_bytes - key_bytes)
        return NULL;
    char *body = malloc(body_bytes + 1);
    if (!body || fread(body, 1, body_bytes, file) != body_bytes ||
        memcmp(body, key, key_bytes) != 0 ||
        hash(body + key_bytes, head.value_bytes) != head.value_hash) {
        free(body);
        return NULL;
    }
    memmove(body, body + key_bytes, head.value_bytes);
    body[head.value_bytes] = '\0';
    *bytes = head.value_bytes;
    return body;
}

void *wki_cache_read(const char *shelf, const char *key, size_t *bytes)
{
    *bytes = 0;
    char path[PATH_MAX];
    FILE *file = wki_cache_path(shelf, key, path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    void *value = read_entry(file, key, bytes);
    fclose(file);
    return value;
}

static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static void make_room(const char *folder_path)
{
    DIR *folder = opendir(folder_path);
    if (!folder)
        return;
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_time = 0;
    size_t count = 0;
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        struct stat facts;
        if (strspn(entry->d_name, "0123456789abcdef") != 16 ||
            fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (count++ == 0 || facts.st_mtime < oldest_time) {
            oldest_time = facts.st_mtime;
            snprintf(oldest, sizeof oldest, "%s", entry->d_name);
        }
    }
    if (count >= WKI_CACHE_SHELF_ENTRIES)
        unlinkat(dirfd(folder), oldest, 0);
    closedir(folder);
}

/* Closes descriptor. */
static bool write_entry(int descriptor, const char *key, const void *value, size_t bytes)
{
    FILE *file = fdopen(descriptor, "wb");
    if (!file) {
        close(descriptor);
        return false;
    }
    header head = {
        .key_bytes = strlen(key), .value_bytes = bytes, .value_hash = hash(value, bytes)};
    memcpy(head.magic, MAGIC, sizeof MAGIC);
    bool written = fwrite(&head, sizeof head, 1, file) == 1 && fputs(key, file) >= 0 &&
                   fwrite(value, 1, bytes, file) == bytes;
    return fclose(file) == 0 && written;
}

bool wki_cache_write(const char *shelf, const char *key, const void *value, size_t bytes)
{
    char path[PATH_MAX];
    char draft[PATH_MAX];
    if (!wki_cache_path(shelf, key, path) ||
        snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= PATH_MAX)
        return false;
    make_parents(path);
    char *last_slash = strrchr(path, '/');
    *last_slash = '\0';
    make_room(path);
    *last_slash = '/';

    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    if (write_entry(descriptor, key, value, bytes) && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

/* Each key has one byte of one empty file. */
int wki_cache_lock(const char *key)
{
    char path[PATH_MAX];
    if (!path_of("lock", path))
        return -1;
    make_parents(path);
    int lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct flock byte = {
        .l_type = F_WRLCK, .l_start = (off_t)(hash(key, strlen(key)) % INT32_MAX), .l_len = 1};
    while (lock >= 0 && fcntl(lock, F_OFD_SETLKW, &byte) != 0 && errno == EINTR)
        continue;
    return lock;
}

void wki_cache_unlock(int lock)
{
    if (lock < 0)
        return;
    /* Closing is not enough where a child was forked meanwhile. */
    fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close(lock);
}

/* The cache folder: what is written is read back, and nothing else ever is. */
#include "core/cache.h"
#include "support/harness.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char root[64];

static glob_t entries_on(const char *shelf)
{
    char pattern[256];
    snprintf(pattern, sizeof pattern, "%s/warpkit/%s/*", root, shelf);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    return found;
}

static bool holds(const char *shelf, const char *key, const char *want)
{
    size_t bytes = 0;
    char *value = wki_cache_read(shelf, key, &bytes);
    bool found = value != NULL;
    if (found) {
        assert_int_equal(bytes, strlen(want));
        assert_string_equal(value, want);
    }
    free(value);
    return found;
}

static void reads_the_last_value_of_a_key(void **state)
{
    (void)state;
    assert_false(holds("plain", "../key", ""));
    assert_true(wki_cache_write("plain", "../key", "first", 5));
    assert_true(wki_cache_write("plain", "empty", "", 0));
    assert_true(wki_cache_write("plain", "../key", "second", 6));
    assert_true(holds("plain", "../key", "second"));
    assert_true(holds("plain", "empty", ""));
    assert_false(holds("other", "empty", ""));
}

static void flip_byte(const char *path, long offset)
{
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    fseek(file, offset, SEEK_SET);
    int byte = fgetc(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte ^ 0x80, file);
    fclose(file);
}

static void any_damage_is_a_miss(void **state)
{
    (void)state;
    assert_true(wki_cache_write("damaged", "key", "value", 5));
    glob_t found = entries_on("damaged");
    const char *path = found.gl_pathv[0];
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    for (long offset = 0; offset < facts.st_size; offset++) {
        flip_byte(path, offset);
        assert_false(holds("damaged", "key", "value"));
        flip_byte(path, offset);
        assert_true(holds("damaged", "key", "value"));
    }
    for (long bytes = facts.st_size - 1; bytes >= 0; bytes--) {
        assert_int_equal(truncate(path, bytes), 0);
        assert_false(holds("damaged", "key", "value"));
    }
    globfree(&found);
}

static void a_shelf_stops_growing(void **state)
{
    (void)state;
    char key[16];
    for (int i = 0; i < WKI_CACHE_SHELF_ENTRIES + 10; i++) {
        snprintf(key, sizeof key, "%d", i);
        assert_true(wki_cache_write("full", key, "v", 1));
    }
    glob_t found = entries_on("full");
    assert_int_equal(found.gl_pathc, WKI_CACHE_SHELF_ENTRIES);
    assert_true(holds("full", key, "v"));
    globfree(&found);
}

static void an_unusable_folder_is_no_error(void **state)
{
    (void)state;
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    assert_false(wki_cache_write("plain", "key", "v", 1));
    assert_false(holds("plain", "key", "v"));
    wki_cache_unlock(wki_cache_lock("key"));
    setenv("XDG_CACHE_HOME", root, 1);
}

/* Each finds the last one's count, though all of them dawdle. */
static void *count_up(void *unused)
{
    int lock = wki_cache_lock("count");
    size_t count = 0;
    free(wki_cache_read("locked", "count", &count));
    usleep(5000);
    wki_cache_write("locked", "count", "||||||||", count + 1);
    wki_cache_unlock(lock);
    return unused;
}

static void a_lock_keeps_out_threads_and_processes(void **state)
{
    (void)state;
    int other_key = wki_cache_lock("another");
    pthread_t threads[3];
    pid_t child = fork();
    for (size_t i = 0; i < WKI_COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, count_up, NULL);
    for (size_t i = 0; i < WKI_COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    if (child == 0)
        _exit(0);
    assert_int_equal(waitpid(child, NULL, 0), child);
    wki_cache_unlock(other_key);
    assert_true(holds("locked", "count", "||||||"));
}

int main(int argc, char **argv)
{
    snprintf(root, sizeof root, "%s", getenv("XDG_CACHE_HOME"));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_last_value_of_a_key),
        cmocka_unit_test(any_damage_is_a_miss),
        cmocka_unit_test(a_shelf_stops_growing),
        cmocka_unit_test(a_lock_keeps_out_threads_and_processes),
        cmocka_unit_test(an_unusable_folder_is_no_error),
    };
    return RUN_TESTS(argc, argv, tests);
}

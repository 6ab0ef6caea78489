/* Stands in for libFuzzer: runs the target once on each file under the paths given. */
#include "support/fuzz.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static int replayed;

static int replay(const char *path, const struct stat *status, int kind)
{
    if (kind != FTW_F)
        return 0;
    size_t size = (size_t)status->st_size;
    uint8_t *data = malloc(size ? size : 1);
    FILE *file = fopen(path, "rb");
    int failed = !data || !file || fread(data, 1, size, file) != size;
    fprintf(stderr, "%s\n", path);
    if (!failed)
        LLVMFuzzerTestOneInput(data, size);
    if (file)
        fclose(file);
    free(data);
    replayed++;
    return failed;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (ftw(argv[i], replay, 8) != 0)
            return 1;
    return replayed == 0;
}

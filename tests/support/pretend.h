/* Makes OpenCL's devices pass for others, by standing between warpkit and the loader.
 * WARPKIT_TEST_PRETEND lists what is pretended:
 *
 *   gpu             the device is a GPU
 *   two             there is a GPU too, whose work-groups are too small
 *   no-doubles      it has no doubles, and does not round its divisions correctly
 *   no-subgroups    it has none
 *   flushes         it flushes subnormal floats
 *   small-buffers   a buffer has at most PRETENDED_BUFFER_BYTES */
#ifndef TEST_PRETEND_H
#define TEST_PRETEND_H

#include <stdbool.h>

enum { PRETENDED_BUFFER_BYTES = 8 << 20 };

bool pretends(const char *what);

#endif

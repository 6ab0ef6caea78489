#include <stdint.h>

#define BITS 64
#define TABLE wki_sort_avx2_64
typedef uint64_t word;
enum { WINDOW_VECTORS = 8 };

#include "sort/cpu/avx2.h"
#include "sort/cpu/template.h"

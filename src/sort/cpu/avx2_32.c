#include <stdint.h>

#define BITS 32
#define TABLE wki_sort_avx2_32
typedef uint32_t word;
enum { WINDOW_VECTORS = 8 };

#include "sort/cpu/avx2.h"
#include "sort/cpu/template.h"

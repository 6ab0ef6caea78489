#include <stdint.h>

#define BITS 32
#define TABLE wki_sort_avx512_32_amd
#define MAXIMUM_IS_CHEAP true
typedef uint32_t word;
enum { WINDOW_VECTORS = 4 };

#include "sort/cpu/avx512.h"
#include "sort/cpu/template.h"

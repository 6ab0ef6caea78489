#include <stdint.h>

#define BITS 32
#define TABLE wki_sort_portable_32
typedef uint32_t word;

#include "sort/cpu/portable.h"
#include "sort/cpu/template.h"

#include <stdint.h>

#define BITS 64
#define TABLE wki_sort_portable_64
typedef uint64_t word;

#include "sort/cpu/portable.h"
#include "sort/cpu/template.h"

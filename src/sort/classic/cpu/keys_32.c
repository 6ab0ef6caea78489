#include "sort/classic/cpu/widths.h"

typedef uint32_t packed_key;
#define ALGORITHMS wki_cpu_algorithms_32
#include "sort/classic/cpu/template.h"

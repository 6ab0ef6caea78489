#include "sort/classic/cpu/widths.h"

typedef uint64_t packed_key;
#define ALGORITHMS wki_cpu_algorithms_64
#include "sort/classic/cpu/template.h"

#include "sort/classic/cpu/widths.h"

typedef wki_uint128 packed_key;
#define ALGORITHMS wki_cpu_algorithms_128
#include "sort/classic/cpu/template.h"

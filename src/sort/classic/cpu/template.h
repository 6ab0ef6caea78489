/* The including file defines the type packed_key, and the name ALGORITHMS for their table. */
#include "core/simd.h"
#include "sort/cpu/team.h"
#include "sort/merge/merge.h"

#include <string.h>

WKI_SIMD_BODY packed_key lesser(packed_key a, packed_key b)
{
    return b < a ? b : a;
}

WKI_SIMD_BODY void order_pair(packed_key *a, packed_key *b)
{
    packed_key least = lesser(*a, *b);
    *b = *b < *a ? *a : *b;
    *a = least;
}

#include "sort/classic/cpu/template_quadratic.h"
#include "sort/classic/cpu/template_recursive.h"

/* The atomic counting sort puts its ties in order by quicksort, so this comes after that. */
#include "sort/classic/cpu/template_counting.h"

const wki_cpu_algorithms ALGORITHMS = {odd_even,        insertion, quick,     merge,
                                       counting_atomic, counting,  byte_radix};

/* The kernels of one SIMD level and width. The file that includes this defines first:
 *
 *   BITS, word       the width, and its unsigned type
 *   TARGET           the attribute that enables the instructions
 *   TABLE            the name of the wki_sort_kernels to define
 *   vec, LANES       a vector of words that takes + and -, and their number
 *   WINDOW_VECTORS   the size of the usual sorting network
 *   LANE_BITS, LANE_FLOOR
 *                    lower and upper order the 2^LANE_BITS words from LANE_FLOOR up
 *   lower, upper     the lesser and the greater word in each lane
 *   partners(v, m)   lane i takes lane i ^ m; m is 2^k or 2^k - 1
 *   pick(a, b, bit)  lane i comes from b if i & bit, else from a
 *   zip(a, b, out)   a0 b0 a1 b1 ... as two vectors
 *   stream(to, v), end_streaming()
 *                    an aligned store that passes the caches, and the fence after such stores */
#include "sort/cpu/kernels.h"

#include <string.h>

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define FOR_WORD(name) JOIN(name, BITS)

#include "sort/cpu/template_codes.h"
#include "sort/cpu/template_network.h"

#include "sort/cpu/template_bins.h"
#include "sort/cpu/template_distribute.h"

const wki_sort_kernels TABLE = {
    .word_bytes = sizeof(word),
    .survey = survey,
    .range_of = range_of,
    .distribute = distribute,
    .classify = classify,
    .sort_keys = sort_keys,
    .sort_pieces = sort_pieces,
    .decode = decode,
    .widen = widen,
};

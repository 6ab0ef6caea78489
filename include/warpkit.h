/* warpkit: GPU algorithms for C, with the same answers on the GPU and the CPU.
 * This header brings in every subject; each subject's header is its manual, and core.h has the
 * rules for memory, failure and threads. All subjects keep these conventions:
 *
 * - A call that can fail gives a wk_status, and leaves the reason in its context for wk_error.
 * - A handle is made from a context, which must outlive it. It comes back in the last argument, is
 *   NULL after a failure, and ends with a close call that takes NULL. Other calls take the handle
 *   alone, and give WK_BAD_ARGUMENT for NULL.
 * - Text is UTF-8 and is copied. Counts are of elements, unless their name says bytes.
 * - A list is read by index from 0, and gives NULL past its last.
 * - A callback takes its user pointer first, and runs on the caller's thread.
 * - Flags come after the data, 0 is the usual behaviour, and a call refuses those that are not its
 *   own.
 *
 * Later versions keep every function, value and field. They may add flags, values of enums (take a
 * wk_status that you do not know as a failure), and fields at the end of records that the library
 * owns, which is why those come by pointer. */
#ifndef WARPKIT_H
#define WARPKIT_H

#include "warpkit/bench.h"
#include "warpkit/core.h"
#include "warpkit/file_sort.h"
#include "warpkit/files.h"
#include "warpkit/flow.h"
#include "warpkit/flow_case.h"
#include "warpkit/flow_shapes.h"
#include "warpkit/generate.h"
#include "warpkit/graph.h"
#include "warpkit/graph_file.h"
#include "warpkit/group.h"
#include "warpkit/integrate.h"
#include "warpkit/kernels.h"
#include "warpkit/merge.h"
#include "warpkit/occupancy.h"
#include "warpkit/output.h"
#include "warpkit/placement.h"
#include "warpkit/select.h"
#include "warpkit/sort.h"
#include "warpkit/sort_algorithms.h"
#include "warpkit/sort_records.h"
#include "warpkit/sort_segments.h"
#include "warpkit/tune.h"
#include "warpkit/vector.h"

#endif

/* The cost model: for each kind of work, its measured time at sizes that double. Times between are
 * interpolated, so the model needs no theory of caches, launches or the waking of threads. */
#ifndef WKI_COST_MODEL_H
#define WKI_COST_MODEL_H

#include "core/context.h"

enum {
    WKI_LATE_THREADS = 1,  /* the CPU starts its threads just past WKI_MOST_SERIAL_ITEMS */
    WKI_STREAMS = 2,       /* the GPU works on managed memory where it is, without copies */
    WKI_EARLY_THREADS = 4, /* the CPU starts them at WKI_LEAST_SHARED_ITEMS */
};
enum { WKI_MOST_SERIAL_ITEMS = 65536, WKI_LEAST_SHARED_ITEMS = 32768 };

/* X(code, name, unit, bytes an item that go to the GPU, that come back, that do both, traits).
 * Stored models go by the names. src/bench/calibration/workloads.c has the job that is timed for
 * each. */
/* clang-format off */
#define WKI_EACH_WORK(X) \
    X(SORT_8, "sort/u8", "keys", 0, 0, 1, WKI_LATE_THREADS) \
    X(SORT_16, "sort/u16", "keys", 0, 0, 2, WKI_LATE_THREADS) \
    X(SORT_32, "sort/u32", "keys", 0, 0, 4, WKI_LATE_THREADS) \
    X(SORT_64, "sort/u64", "keys", 0, 0, 8, WKI_LATE_THREADS) \
    X(SORT_F32, "sort/f32", "keys", 0, 0, 4, WKI_LATE_THREADS) \
    X(SORT_F64, "sort/f64", "keys", 0, 0, 8, WKI_LATE_THREADS) \
    X(SORT_CLOSE, "sort/small-range", "keys", 0, 0, 4, WKI_LATE_THREADS) \
    X(ARGSORT_8, "argsort/u8", "keys", 1, 8, 0, WKI_LATE_THREADS) \
    X(ARGSORT_32, "argsort/u32", "keys", 4, 8, 0, WKI_LATE_THREADS) \
    X(ARGSORT_64, "argsort/u64", "keys", 8, 8, 0, WKI_LATE_THREADS) \
    X(ARGSORT_F32, "argsort/f32", "keys", 4, 8, 0, WKI_LATE_THREADS) \
    X(ARGSORT_F64, "argsort/f64", "keys", 8, 8, 0, WKI_LATE_THREADS) \
    X(PAIRS_32, "pairs/u32", "pairs", 0, 0, 8, WKI_LATE_THREADS) \
    X(PAIRS_64, "pairs/u64", "pairs", 0, 0, 16, WKI_LATE_THREADS) \
    X(RECORDS, "sort/records", "records", 0, 0, 16, WKI_LATE_THREADS) \
    X(SEGMENTS, "sort/segments", "keys", 0, 0, 4, WKI_EARLY_THREADS) \
    X(ODD_EVEN, "sort/odd-even", "keys", 0, 0, 4, 0) \
    X(INSERTION, "sort/insertion", "keys", 0, 0, 4, 0) \
    X(QUICKSORT, "sort/quick", "keys", 0, 0, 4, 0) \
    X(MERGESORT, "sort/merge", "keys", 0, 0, 4, 0) \
    X(COUNTING_ATOMIC, "sort/counting-atomic", "keys", 0, 0, 4, 0) \
    X(COUNTING, "sort/counting", "keys", 0, 0, 4, 0) \
    X(THRUST, "sort/thrust", "keys", 0, 0, 4, 0) \
    X(RANK_MERGE, "merge/rank", "keys", 4, 4, 0, WKI_EARLY_THREADS) \
    X(PATH_MERGE, "merge/path", "keys", 4, 4, 0, WKI_EARLY_THREADS) \
    X(SUM, "vector/sum", "elements", 4, 0, 0, WKI_STREAMS) \
    X(DOT, "vector/dot", "elements", 8, 0, 0, WKI_STREAMS) \
    X(ADD, "vector/add", "elements", 8, 4, 0, WKI_STREAMS) \
    X(SCAN_U32, "vector/scan/u32", "elements", 4, 4, 0, WKI_STREAMS) \
    X(SCAN_F32, "vector/scan/f32", "elements", 4, 4, 0, WKI_STREAMS) \
    X(HISTOGRAM, "vector/histogram", "elements", 4, 0, 0, WKI_STREAMS) \
    X(GRID_F32, "integrate/f32", "intervals", 0, 0, 0, 0) \
    X(GRID_F64, "integrate/f64", "intervals", 0, 0, 0, 0) \
    X(GRID_CALLS, "integrate/functions", "intervals", 0, 0, 0, 0) \
    X(CLOUD, "integrate/qmc", "points", 0, 0, 0, 0) \
    X(BFS, "graph/bfs", "vertices", 0, 4, 0, 0) \
    X(MESH_BFS, "graph/bfs/mesh", "vertices", 0, 4, 0, 0) \
    X(SHORTEST_PATHS, "graph/sssp", "vertices", 0, 8, 0, 0) \
    X(MESH_PATHS, "graph/sssp/mesh", "vertices", 0, 8, 0, 0) \
    X(COMPONENTS, "graph/components", "vertices", 0, 4, 0, 0) \
    X(TREE_DFS, "graph/dfs/tree", "vertices", 0, 4, 0, 0) \
    X(RANDOM_DFS, "graph/dfs/random", "vertices", 0, 4, 0, 0) \
    X(FLOW_START, "flow/start", "cells", 0, 0, 0, 0) \
    X(FLOW_STEPS, "flow/steps", "cells", 0, 0, 0, 0)

typedef enum {
    WKI_NO_WORK,
#define X(code, name, unit, in, out, both, traits) WKI_WORK_##code,
    WKI_EACH_WORK(X)
#undef X
    /* Copies, by the 4-byte word. The CPU's two curves are those of pageable memory, which threads
     * feed to the link, and the GPU's is that of pinned memory. */
    WKI_COPY_IN,
    WKI_COPY_OUT,
    WKI_COPY_BOTH, /* of an array that the CPU has just written; its caches make that slower */
    WKI_WORK_END
} wki_work_kind;
/* clang-format on */

typedef struct {
    const char *name, *unit;
    unsigned copied_bytes[3]; /* from WKI_COPY_IN on */
    unsigned traits;
} wki_work_facts;
extern const wki_work_facts wki_works[WKI_WORK_END];

/* The steps in one run of WKI_WORK_FLOW_STEPS. */
enum { WKI_TIMED_FLOW_STEPS = 96 };

typedef enum { WKI_ONE_THREAD, WKI_ALL_THREADS, WKI_KERNELS, WKI_CURVES } wki_curve;

/* Point i of a curve is for the size WKI_FIRST_SIZE << i. */
enum { WKI_FIRST_SIZE = 64, WKI_POINTS = 20 };

typedef struct {
    char cpu[64], gpu[256];
    int threads;     /* of the curves WKI_ALL_THREADS */
    double start_ns; /* of CUDA, with a first call's extra time, and its ending */
    float ns[WKI_WORK_END][WKI_CURVES][WKI_POINTS]; /* all above 0 */
    uint64_t cub_sorts; /* the classes (sort/classes.h) in which CUB is the faster */
} wki_model;

extern const wki_model wki_built_in_model;

/* Below the first point a time stays the same, and beyond the last it grows as the size does. */
double wki_curve_ns(const float curve[WKI_POINTS], double size);

/* By Amdahl's law through the CPU's two curves. */
double wki_threads_ns(const wki_model *model, wki_work_kind work, double size, int threads);

/* ---- stored.c ---- */

/* What a stored model was measured with. It outlives the version, but not the instruction set. */
typedef struct {
    const char *version, *simd;
} wki_software;

enum { WKI_PROBLEM_BYTES = 400 };
typedef enum {
    WKI_MODEL_SOUND,
    WKI_MODEL_ABSENT,
    WKI_MODEL_STALE,
    WKI_MODEL_DAMAGED
} wki_soundness;

/* The text, for the caller to free; NULL if memory is short. */
char *wki_model_text(const wki_model *model, wki_software software);

/* Unless the result is WKI_MODEL_SOUND, *model is of no use and problem says why. Curves that the
 * text lacks are the built-in ones. */
wki_soundness wki_model_parse(const char *text, wki_software software, wki_model *model,
                              char problem[WKI_PROBLEM_BYTES]);

/* This machine's entry in the cache. None of these starts CUDA. path has room for PATH_MAX, and is
 * "" if there is no cache folder. */
wki_soundness wki_model_load(wki_software software, wki_model *model,
                             char problem[WKI_PROBLEM_BYTES]);
bool wki_model_store(const wki_model *model, wki_software software);
void wki_model_path(char *path);

#endif

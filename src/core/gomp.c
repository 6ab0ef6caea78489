/* Every parallel region of the library starts here. GCC turns one into a call of GOMP_parallel (the
 * libgomp manual, "Implementing PARALLEL construct"), and the linker's --wrap, which applies to the
 * library's objects alone, sends that call to this file.
 *
 * LLVM's runtime has other entry points. It gives workers the starting thread's float mode. */
#include "core/float_mode.h"
#include "core/threads.h"

typedef void region_body(void *data);

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void __real_GOMP_parallel(region_body *body, void *data, unsigned threads, unsigned flags);
void __wrap_GOMP_parallel(region_body *body, void *data, unsigned threads, unsigned flags);

typedef struct {
    region_body *body;
    void *data;
} region;

static void run_region(void *argument)
{
    WKI_KEEP_SUBNORMALS;
    const region *r = argument;
    r->body(r->data);
}

void __wrap_GOMP_parallel(region_body *body, void *data, unsigned threads, unsigned flags)
{
    threads = wki_affordable_team(threads ? threads : (unsigned)wki_default_threads());
    __real_GOMP_parallel(run_region, &(region){body, data}, threads, flags);
}
// NOLINTEND(bugprone-reserved-identifier)

/* Depth-first search by one thread, with an explicit stack: the CPU's method, and the GPU's
 * baseline. parent and depth must have been filled with their marks for "not reached".
 *
 * On the GPU the walk pauses after the job's launch_steps, and goes on from its wki_walk. */
#ifndef WKI_GRAPH_WALK_H
#define WKI_GRAPH_WALK_H

#include "graph/job.h"

#ifdef __CUDA_ARCH__
#define WKI_WALK_LOOKS_AHEAD false
#define WKI_WALK_PREFETCH(address) ((void)(address))
#else
#define WKI_WALK_LOOKS_AHEAD true
#define WKI_WALK_PREFETCH(address) __builtin_prefetch(address)
#endif

typedef struct {
    const uint32_t *next; /* in its row */
    uint32_t left;        /* entries from there on; in stack order, the depth */
    uint32_t vertex;
} wki_stack_frame;

typedef struct {
    wki_stack_frame *stack;
    uint32_t *path; /* for the postorder of a search in stack order */
    uint32_t *seen; /* a bit for each vertex, cleared */
    uint32_t entered, exited;

    bool in_tree, finished;
    wki_stack_frame top;
    uint32_t height, depth, path_length; /* of the stack; the last two in stack order */
    uint32_t next_root;
    int32_t steps_left;
} wki_walk;

/* Counts steps; true if it is time to pause. */
WKI_SHARED bool wki_walk_tires(wki_walk *walk, bool pauses, uint32_t steps)
{
    return pauses && (walk->steps_left -= (int32_t)steps) <= 0;
}

/* How much of a row is taken before the next chance to pause. */
WKI_SHARED uint32_t wki_walk_stretch(uint32_t left, bool pauses)
{
    return pauses && left > 128 ? 128 : left;
}

WKI_SHARED size_t wki_walk_seen_words(const wki_graph_job *job)
{
    return job->rows.vertex_count / 32 + 1;
}

static inline wki_walk wki_walk_take(const wki_graph_job *job, wki_layout *scratch)
{
    size_t count = job->rows.vertex_count;
    wki_walk walk;
    memset(&walk, 0, sizeof walk);
    walk.stack = (wki_stack_frame *)wki_layout_take(scratch, count, sizeof(wki_stack_frame));
    walk.path = (uint32_t *)wki_layout_take(scratch, job->flags & WK_STACK_ORDER ? count : 0, 4);
    walk.seen = (uint32_t *)wki_layout_take(scratch, wki_walk_seen_words(job), 4);
    return walk;
}

WKI_SHARED uint32_t wki_walk_has_seen(const uint32_t *seen, uint32_t vertex)
{
    return seen[vertex / 32] >> vertex % 32 & 1;
}

WKI_SHARED void wki_walk_mark(const wki_graph_job *job, wki_walk *walk, uint32_t vertex,
                              uint32_t parent, uint32_t depth)
{
    walk->seen[vertex / 32] |= 1U << vertex % 32;
    if (job->parent)
        job->parent[vertex] = parent;
    if (job->depth)
        job->depth[vertex] = depth;
}

WKI_SHARED wki_stack_frame wki_walk_enter(const wki_graph_job *job, wki_walk *walk, uint32_t vertex)
{
    if (job->preorder)
        job->preorder[walk->entered] = vertex;
    walk->entered++;
    uint64_t begin = job->rows.offsets[vertex];
    wki_stack_frame frame = {job->rows.targets + begin,
                             (uint32_t)(job->rows.offsets[vertex + 1] - begin), vertex};
    return frame;
}

/* The entries at the start of the frame's rest whose vertices have been seen. */
WKI_SHARED uint32_t wki_walk_skip(const uint32_t *seen, wki_stack_frame frame)
{
    const uint32_t *next = frame.next;
    uint32_t at = 0;
    while (at + 4 <= frame.left &&
           (wki_walk_has_seen(seen, next[at]) & wki_walk_has_seen(seen, next[at + 1]) &
            wki_walk_has_seen(seen, next[at + 2]) & wki_walk_has_seen(seen, next[at + 3])))
        at += 4;
    while (at < frame.left && wki_walk_has_seen(seen, next[at]))
        at++;
    return at;
}

/* While the child's row is on its way, finds the sibling that is likely to follow it. */
WKI_SHARED void wki_walk_look_ahead(const wki_graph_job *job, const uint32_t *seen,
                                    wki_stack_frame *frame)
{
    uint32_t skipped = wki_walk_skip(seen, *frame);
    frame->next += skipped;
    frame->left -= skipped;
    if (frame->left)
        WKI_WALK_PREFETCH(&job->rows.offsets[*frame->next]);
}

/* These two go on in the present tree, and give whether it is finished. */

WKI_SHARED bool wki_walk_recursively(const wki_graph_job *job, wki_walk *walk, bool pauses)
{
    enum { FRAMES_AHEAD = 6 };
    wki_stack_frame top = walk->top;
    uint32_t depth = walk->height;
    uint32_t skipped = 0;
    do {
        wki_stack_frame stretch = {top.next, wki_walk_stretch(top.left, pauses), top.vertex};
        skipped = wki_walk_skip(walk->seen, stretch);
        if (skipped < stretch.left) {
            uint32_t child = top.next[skipped];
            top.next += skipped + 1;
            top.left -= skipped + 1;
            wki_stack_frame below = wki_walk_enter(job, walk, child);
            wki_walk_mark(job, walk, child, top.vertex, depth + 1);
            if (WKI_WALK_LOOKS_AHEAD) {
                WKI_WALK_PREFETCH(below.next);
                wki_walk_look_ahead(job, walk->seen, &top);
            }
            walk->stack[depth++] = top;
            top = below;
        } else if (stretch.left < top.left) {
            top.next += skipped;
            top.left -= skipped;
        } else {
            if (job->postorder)
                job->postorder[walk->exited++] = top.vertex;
            if (depth == 0) {
                walk->height = 0;
                return true;
            }
            top = walk->stack[--depth];
            if (WKI_WALK_LOOKS_AHEAD && depth >= FRAMES_AHEAD)
                WKI_WALK_PREFETCH(walk->stack[depth - FRAMES_AHEAD].next);
        }
    } while (!wki_walk_tires(walk, pauses, 1 + skipped / 8));
    walk->top = top;
    walk->height = depth;
    return false;
}

/* With a postorder, the path holds the top vertex and its ancestors. */
WKI_SHARED bool wki_walk_in_stack_order(const wki_graph_job *job, wki_walk *walk, bool pauses)
{
    wki_stack_frame *top = &walk->top;
    uint32_t count = 0;
    do {
        count = wki_walk_stretch(top->left, pauses);
        for (uint32_t at = 0; at < count; at++) {
            wki_stack_frame pushed = {NULL, walk->depth + 1, top->next[at]};
            if (!wki_walk_has_seen(walk->seen, pushed.vertex)) {
                wki_walk_mark(job, walk, pushed.vertex, top->vertex, pushed.left);
                WKI_WALK_PREFETCH(&job->rows.offsets[pushed.vertex]);
                walk->stack[walk->height++] = pushed;
            }
        }
        top->next += count;
        top->left -= count;
        if (top->left)
            continue;
        uint32_t depth = walk->height ? walk->stack[walk->height - 1].left : 0;
        while (walk->path_length > depth) {
            job->postorder[walk->exited++] = walk->path[--walk->path_length];
            if (wki_walk_tires(walk, pauses, 1))
                return false;
        }
        if (walk->height == 0)
            return true;
        *top = wki_walk_enter(job, walk, walk->stack[--walk->height].vertex);
        walk->depth = depth;
        if (job->postorder)
            walk->path[walk->path_length++] = top->vertex;
    } while (!wki_walk_tires(walk, pauses, 1 + count / 2));
    return false;
}

WKI_SHARED void wki_walk_plant(const wki_graph_job *job, wki_walk *walk, uint32_t root)
{
    wki_walk_mark(job, walk, root, WK_NO_VERTEX, 0);
    walk->top = wki_walk_enter(job, walk, root);
    walk->depth = 0;
    if ((job->flags & WK_STACK_ORDER) && job->postorder)
        walk->path[walk->path_length++] = root;
    walk->in_tree = true;
}

/* Gives the walk as it then stands. */
WKI_SHARED wki_walk wki_walk_graph(const wki_graph_job *job, wki_walk walk, bool pauses)
{
    uint32_t later_roots = job->flags & WK_WHOLE_GRAPH ? job->rows.vertex_count : 0;
    walk.steps_left = (int32_t)job->launch_steps;
    if (walk.entered == 0)
        wki_walk_plant(job, &walk, job->source);
    do {
        if (walk.in_tree)
            walk.in_tree =
                !(job->flags & WK_STACK_ORDER ? wki_walk_in_stack_order(job, &walk, pauses)
                                              : wki_walk_recursively(job, &walk, pauses));
        else if (walk.next_root == later_roots)
            walk.finished = true;
        else if (!wki_walk_has_seen(walk.seen, walk.next_root++))
            wki_walk_plant(job, &walk, walk.next_root - 1);
    } while (!walk.finished && !wki_walk_tires(&walk, pauses, 1));
    return walk;
}

#endif

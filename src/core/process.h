/* The state that belongs to the process: whether it has forked. */
#ifndef WKI_PROCESS_H
#define WKI_PROCESS_H

#include "core/context.h"

WKI_BEGIN_C

/* True in a child forked from a process with threads, where OpenMP's pool and CUDA are dead. */
bool wki_forked(void);

/* False for memory that the host cannot read, such as a parent's GPU memory after a fork. */
bool wki_host_can_read(const void *pointer);

WKI_END_C

#endif

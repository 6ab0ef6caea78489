/* Taking functions from a library that was opened at run time. */
#ifndef WKI_SYMBOLS_H
#define WKI_SYMBOLS_H

#include "core/portable.h"

#include <dlfcn.h>
#include <string.h>

/* Stores the function's address in the function pointer at slot; false if the library lacks it.
 * ISO C has no cast from dlsym's result to a function pointer. */
static inline bool wki_find_symbol(void *library, const char *name, void *slot)
{
    void *symbol = dlsym(library, name);
    memcpy(slot, &symbol, sizeof symbol);
    return symbol != NULL;
}

#endif

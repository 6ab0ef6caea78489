/* The classes of GPU sort for which a calibration chooses between our methods and CUB's. Stored
 * calibrations go by their numbers. */
#ifndef WKI_SORT_CLASSES_H
#define WKI_SORT_CLASSES_H

#include "core/types.h"
#include "sort/sort.h"

enum { WKI_SORT_CLASSES = 36 };

/* The sort that is timed for a class. */
static inline wki_sort_shape wki_sort_of_class(unsigned number)
{
    static const size_t counts[] = {100000, 1500000, 16000000};
    bool wide = number % 2, narrowed = number / 2 % 2;
    return (wki_sort_shape){.type = wide ? WK_U64 : WK_U32,
                            .count = counts[number / 12],
                            .writes_keys = true,
                            .value_size = number / 4 % 3 == 1 ? 4 : 0,
                            .order_bytes = number / 4 % 3 == 2 ? 8 : 0,
                            .key_bits = !narrowed ? 0
                                        : wide    ? 44
                                                  : 22};
}

/* A bit for the shape's class; 0 if it has none. */
static inline uint64_t wki_class_of_sort(const wki_sort_shape *shape)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    if (key_bytes < 4 || shape->count < 30000 || !wki_sort_is_whole(shape))
        return 0;
    bool narrowed = shape->key_bits && shape->key_bits <= 6 * key_bytes;
    /* CUB's way of sorting floats stably is that for positions. */
    unsigned kind = shape->order_bytes || (shape->value_size && wki_type_is_float(shape->type)) ? 2
                    : shape->value_size                                                         ? 1
                                                                                                : 0;
    unsigned size = shape->count < 400000 ? 0 : shape->count < 5000000 ? 1 : 2;
    return (uint64_t)1 << (12 * size + 4 * kind + (narrowed ? 2 : 0) + (key_bytes == 8 ? 1 : 0));
}

#endif

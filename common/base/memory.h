/* Allocation that cannot fail: every input is bounded, so running out ends the process. */
#pragma once

#include "common/base/error.h"

#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

#define NEVER_NULL __attribute__((returns_nonnull))

/* Zeroed. */
NEVER_NULL void *memory_new(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *block, size_t count, size_t size);
NEVER_NULL void *memory_copy(const void *source, size_t size);
NEVER_NULL char *text_copy(const char *text);
NEVER_NULL char *text_copy_n(const char *text, size_t max_length);
NEVER_NULL char *text_format(const char *format, ...) PRINTF_LIKE(1);

/* A growing array. Starts zeroed; `free(array.items)` ends it. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

NEVER_NULL void *array_enlarge(void *items, size_t *capacity, size_t needed, size_t size);

NEVER_NULL static inline void *array_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    return items && needed <= *capacity ? items : array_enlarge(items, capacity, needed, size);
}

#define array_reserve(array, needed)                                                               \
    ((array)->items =                                                                              \
         array_grow((array)->items, &(array)->capacity, needed, sizeof *(array)->items))

#define array_push(array, ...)                                                                     \
    (array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

/* Chooses frames by identifier: "7E8, 100-1FF, 18FEF100:00FFFF00" (hex: one, a range, id:mask). */
#pragma once

#include "common/base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { ID_FILTER_MAX_TERMS = 64 };

/* A zeroed one passes all. */
typedef struct {
    struct {
        uint32_t low, high, mask;
    } terms[ID_FILTER_MAX_TERMS];
    size_t count;
} id_filter;

/* "" and "all" pass all. */
bool id_filter_parse(const char *text, id_filter *filter, error *err);
bool id_filter_passes(const id_filter *self, uint32_t id);

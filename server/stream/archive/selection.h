/* The signals of one query, numbered across all the catalogs that it meets. */
#pragma once

#include "server/stream/shelf.h"

/* Names, or patterns with * and ?. With none, every name is chosen. */
typedef struct {
    const char *const *items;
    size_t count;
} name_patterns;

bool name_is_chosen(name_patterns patterns, const char *name);

typedef struct {
    const signal_def *def;
    uint64_t key;
    uint32_t identity; /* the first number with the same name and interface */
    const catalog *catalog;
} selected_signal;

typedef struct {
    const shelved *catalog;
    uint32_t *numbers;
} selected_catalog;

/* Starts with `patterns` alone, which it borrows. */
typedef struct {
    name_patterns patterns;
    ARRAY(selected_signal) signals;
    ARRAY(selected_catalog) catalogs;
    void *identities; /* a tsearch tree */
} selection;

void selection_free(selection *self);

/* For each of the catalog's signals its number here, or SIGNAL_UNWANTED; NULL if none is wanted. */
const uint32_t *selection_numbers(selection *self, const shelved *taken);
/* The identity of the signal with that key, or SIGNAL_UNWANTED. */
uint32_t selection_identity(const selection *self, uint64_t key);

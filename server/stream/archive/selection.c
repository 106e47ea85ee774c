#include "server/stream/archive/selection.h"

#include "server/stream/archive/segment.h"

#include <fnmatch.h>
#include <search.h>
#include <string.h>

bool name_is_chosen(name_patterns patterns, const char *name)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (strcmp(patterns.items[i], name) == 0 || fnmatch(patterns.items[i], name, 0) == 0)
            return true;
    return patterns.count == 0;
}

void selection_free(selection *self)
{
    for (size_t i = 0; i < self->catalogs.count; i++) {
        shelf_return(self->catalogs.items[i].catalog);
        free(self->catalogs.items[i].numbers);
    }
    free(self->catalogs.items);
    free(self->signals.items);
    tdestroy(self->identities, free);
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t left = ((const selected_signal *)a)->key, right = ((const selected_signal *)b)->key;
    return (left > right) - (left < right);
}

static uint32_t add_signal(selection *self, const shelved *taken, size_t index)
{
    uint32_t number = (uint32_t)self->signals.count;
    selected_signal added = {&taken->signals->items[index], taken->keys[index], number,
                             taken->catalog};
    selected_signal **first = tfind(&added, &self->identities, compare_keys);
    if (first)
        added.identity = (*first)->identity;
    else if (!tsearch(memory_copy(&added, sizeof added), &self->identities, compare_keys))
        abort();
    array_push(&self->signals, added);
    return number;
}

const uint32_t *selection_numbers(selection *self, const shelved *taken)
{
    for (size_t i = self->catalogs.count; i-- > 0;)
        if (self->catalogs.items[i].catalog == taken)
            return self->catalogs.items[i].numbers;
    size_t before = self->signals.count;
    uint32_t *numbers = memory_new(taken->signals->count + 1, sizeof *numbers);
    for (size_t i = 0; i < taken->signals->count; i++) {
        const signal_def *def = &taken->signals->items[i];
        numbers[i] = name_is_chosen(self->patterns, def->name) ? add_signal(self, taken, i)
                                                               : SIGNAL_UNWANTED;
    }
    if (self->signals.count == before) {
        free(numbers);
        numbers = NULL;
    }
    array_push(&self->catalogs, (selected_catalog){shelf_share(taken), numbers});
    return numbers;
}

uint32_t selection_identity(const selection *self, uint64_t key)
{
    selected_signal **first =
        tfind(&(selected_signal){.key = key}, &self->identities, compare_keys);
    return first ? (*first)->identity : SIGNAL_UNWANTED;
}

/* Signals whose texts and labels share a few blocks of memory, as a DBC file may have thousands. */
#pragma once

#include "common/signal/signal.h"

/* Starts zeroed. Its signals are never passed to signal_free. */
typedef struct {
    signal_list list;
    ARRAY(char *) blocks;
    size_t block_used, block_size;
} signal_set;

void signal_set_free(signal_set *self);

/* Zeroed memory, and a copy of a text, that last as long as the set. */
NEVER_NULL void *signal_set_memory(signal_set *self, size_t size);
NEVER_NULL char *signal_set_text(signal_set *self, const char *text);
/* The same for "group.name". */
NEVER_NULL char *signal_set_name(signal_set *self, const char *group, const char *name);

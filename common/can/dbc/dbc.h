/* A DBC file: its messages, and where their signals lie.
 *
 * What would change a number (a message, a signal, a value type, multiplexing) must be well formed,
 * or the file is refused with its line. Any other malformed statement gets a warning in the log.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/can/bit_field.h"
#include "common/signal/signal_set.h"

enum {
    DBC_MAX_FILE_SIZE = 64 << 20,
    DBC_MAX_SIGNALS = 200000,
    DBC_MAX_MESSAGE_SIGNALS = 5000,
    DBC_MAX_NAME_LENGTH = 127,
    DBC_MAX_TEXT_LENGTH = 255, /* longer units and labels are cut */
    DBC_MAX_SELECTOR_DEPTH = 16,
    DBC_NO_SELECTOR = UINT16_MAX,
};

typedef struct {
    uint64_t low, high; /* both included; empty where low is above high */
} raw_range;

static inline bool raw_range_has(raw_range range, uint64_t raw)
{
    return raw >= range.low && raw <= range.high;
}

typedef struct {
    bit_field place;
    uint32_t signal;   /* an index into the signal set */
    uint16_t selector; /* the earlier field of the message that says whether this one is there */
    uint16_t page_count;
    const raw_range *pages; /* the selector's values for which it is */
    raw_range no_value;     /* J1939's "error" and "not available" */
    bool is_selector;
    bool may_overflow; /* its value can be NaN or infinite */
} dbc_field;

typedef struct {
    uint32_t id;
    uint16_t length;
    bool is_extended, is_j1939;
    bool is_plain; /* a frame of its length gives a valid value for every field */
    dbc_field *fields;
    size_t field_count;
} dbc_message;

typedef struct dbc dbc;

/* Adds the file's signals to `signals`, which must outlive the result. `encoding` may be NULL. */
dbc *dbc_load(const char *path, const char *encoding, signal_set *signals, error *err);
/* The same from memory; `name` is for messages. */
dbc *dbc_read(const char *name, bytes content, const char *encoding, signal_set *signals,
              error *err);
void dbc_free(dbc *self);

size_t dbc_message_count(const dbc *self);
const dbc_message *dbc_message_at(const dbc *self, size_t index);

/* The message with this identifier; else the J1939 message of its group, by preference the one for
 * its source address, then the one for any source; else NULL. O(log n). */
const dbc_message *dbc_find(const dbc *self, uint32_t id, bool is_extended);

/* A DBC file while it is read: what its statements have said so far. */
#pragma once

#include "common/can/dbc/statements.h"

#include <uthash.h>

enum { DBC_NO_FORMAT = -1 };

typedef struct {
    dbc_field field;  /* `selector` is an index into the message's signals */
    const char *name; /* as statements refer to it */
    const char *long_name;
    uint32_t line;
    bool is_multiplexed;
    bool is_left_out;
} draft_signal;

typedef struct {
    uint64_t written_id; /* with the file's flag for 29 bits */
    char *name, *sender;
    uint16_t length;
    int frame_format; /* the VFrameFormat attribute's index */
    bool is_left_out;
    ARRAY(draft_signal) signals;
    UT_hash_handle hh;
} draft_message;

typedef struct {
    char *name;
    signal_label *labels;
    size_t label_count;
    bool is_kept; /* the labels are in the signals' memory, not the scratch */
    UT_hash_handle hh;
} draft_label_table;

/* Starts zeroed but for `path` and `signals`. */
typedef struct {
    const char *path;
    signal_set *signals;
    signal_set scratch; /* memory for what ends with the draft */
    uint32_t line;      /* of the statement at hand */
    size_t signal_count;

    draft_message *messages; /* by written_id, in the file's order */
    draft_message *current;
    draft_label_table *label_tables;

    bool is_j1939;    /* its messages are, unless one names another format */
    int j1939_format; /* the index of "J1939PG" among the frame formats */
    unsigned warning_count;
    bool warned_of_encoding;
} dbc_draft;

void draft_free(dbc_draft *self);

/* Logs the first few, with file and line. */
void draft_warn(dbc_draft *self, const char *format, ...) PRINTF_LIKE(2);

draft_message *draft_find_message(dbc_draft *self, uint64_t written_id);
draft_signal *draft_find_signal(draft_message *message, const char *name);

/* A name, unit or label as UTF-8 without escapes, in `owner`'s memory. */
char *draft_text(dbc_draft *self, bytes written, signal_set *owner);

/* BO_ and SG_, in definitions.c. */
bool draft_read_message(dbc_draft *self, const char *at, error *err);
bool draft_read_signal(dbc_draft *self, const char *at, error *err);
/* SIG_VALTYPE_ and SG_MUL_VAL_, there too. These and all below come after every message. */
bool draft_read_value_type(dbc_draft *self, const char *at, error *err);
bool draft_read_multiplexing(dbc_draft *self, const char *at, error *err);

/* CM_, BA_DEF_, BA_DEF_DEF_, BA_, VAL_TABLE_ and VAL_, in annotations.c. */
bool draft_read_comment(dbc_draft *self, const char *at, error *err);
bool draft_read_attribute_definition(dbc_draft *self, const char *at, error *err);
bool draft_read_attribute_default(dbc_draft *self, const char *at, error *err);
bool draft_read_attribute(dbc_draft *self, const char *at, error *err);
bool draft_read_label_table(dbc_draft *self, const char *at, error *err);
bool draft_read_labels(dbc_draft *self, const char *at, error *err);

/* Names and completes a message's signals, and puts selectors first. In finish.c. */
dbc_message draft_finish_message(dbc_draft *self, draft_message *message);

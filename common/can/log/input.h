/* A log file's bytes or lines, plain or packed by gzip or zstd, in bounded memory. */
#pragma once

#include "common/base/buffer.h"

enum { LOG_MAX_LINE_LENGTH = 4095, LOG_LOOKAHEAD_SIZE = 1 << 17 };

typedef struct log_input log_input;

/* "-" is standard input. */
log_input *log_input_open(const char *path, error *err);
void log_input_close(log_input *self);

/* Up to `size` of the next bytes, which is at most LOG_LOOKAHEAD_SIZE: fewer only at the end.
 * They are valid until the next call. Taking also moves past them. */
bytes log_input_peek(log_input *self, size_t size);
bytes log_input_take(log_input *self, size_t size);

/* The next line without its LF, CR LF or CR, valid until the next call; NULL at the end. One that
 * is too long or holds a NUL is reported as broken, and skipped. */
const char *log_input_line(log_input *self);

/* After a mark, nothing is reported, and lines seem to end after LOG_LOOKAHEAD_SIZE bytes.
 * Rewinding goes back to the mark. */
void log_input_mark(log_input *self);
void log_input_rewind(log_input *self);

/* Counts the last line or record as broken. The first few get a warning with file and line. */
void log_input_report(log_input *self, const char *cause);
uint64_t log_input_broken_count(const log_input *self);

/* Whether the end came early, by a read error or damage to the packing. */
bool log_input_failed(const log_input *self, error *err);
/* As messages give it. */
const char *log_input_name(const log_input *self);
/* Bytes read from the file itself. */
uint64_t log_input_position(const log_input *self);

/* Requests and answers between nodes are rows of these. Past the end, taking gives 0 or nothing, so
 * a later release may add fields there.
 */
#pragma once

#include "common/base/buffer.h"

#include <jansson.h>

void put_number(buffer *out, int64_t value);
int64_t take_number(bytes *rest);

void put_real(buffer *out, double value);
double take_real(bytes *rest);

void put_bytes(buffer *out, bytes value);
bytes take_bytes(bytes *rest);
/* Takes bytes, and cuts them to fit. */
void take_text(bytes *rest, char *text, size_t capacity);

/* The value may be NULL. */
void put_document(buffer *out, const json_t *value);
json_t *take_document(bytes *rest);

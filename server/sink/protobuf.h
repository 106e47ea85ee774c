/* Items as proto/item.proto has them. */
#pragma once

#include "server/text/items.h"

/* Each appends an Item. */
void protobuf_put_sample(buffer *out, const stream_item *item, const char *vehicle);
/* For any other kind, from the JSON that it has in `text`, which was parsed into `json`. */
void protobuf_put_note(buffer *out, const stream_item *item, json_t *json, const char *text);

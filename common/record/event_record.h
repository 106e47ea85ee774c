/* An event as a Record. */
#pragma once

#include "common/base/buffer.h"
#include "common/signal/event.h"
#include "proto/record.pb-c.h"

/* Appends `head`, which has the name and time, with the event as its body. Values that would make
 * the record too long are cut, and fields that find no room are left out. */
void event_record_append(Wire__Record head, const vehicle_event *event, buffer *out);

/* The whole of caravan-server in a thread of this process, on loopback, with a new data folder. */
#pragma once

#include "common/base/buffer.h"

void hosted_server_start(void);
/* Also deletes its data. Does nothing unless it runs. */
void hosted_server_stop(void);

/* As its administrator. `target` is below /api/v1. Gives the status, and replaces `answer`. */
long hosted_server_call(const char *method, const char *target, bytes body, buffer *answer);

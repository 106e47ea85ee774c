/* The datagram with which a cluster's gateway answers a connection that it does not know.
 *
 * It is no DTLS, and anyone could send it. So all that a vehicle does about it is to ask for a
 * reply now, rather than within 10 s.
 */
#pragma once

#include "common/base/buffer.h"

#include <string.h>

#define NUDGE "lost"

static inline bool is_nudge(bytes datagram)
{
    return datagram.size == strlen(NUDGE) && memcmp(datagram.data, NUDGE, datagram.size) == 0;
}

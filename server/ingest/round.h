/* How long ingest gathers datagrams for one commit. A sync, and waking the pipelines and the
 * subscribers, cost about as much as forty packets, however few share them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* After a round that found `datagrams`, which had come over `gathered_us`. The socket's buffer has
 * room for `room` of them. */
int64_t round_length_us(size_t datagrams, int64_t gathered_us, size_t room);

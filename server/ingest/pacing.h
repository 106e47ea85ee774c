/* Decides how much vehicles are told to hold back. Does no I/O and reads no clock.
 *
 * A burst that the socket's buffer absorbs changes nothing. Each second in which the server loses
 * over a twentieth of its datagrams raises the strain by one, and each other second lowers it.
 * Under some strain vehicles hold their backlog; under more they also flush less often.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool hold_backlog, hold_all;
    uint32_t min_flush_ms;
} pacing;

/* Starts zeroed. */
typedef struct {
    int64_t second_ends_us, failing_until_us;
    uint64_t received, lost; /* the totals when this second began */
    int strain;
    bool lacks_room;
} pacer;

/* `received` and `lost` are totals of datagrams. */
void pacer_observe(pacer *self, uint64_t received, uint64_t lost, bool has_room, int64_t now_us);
/* Nothing is stored for a short while. */
void pacer_commit_failed(pacer *self, int64_t now_us);

pacing pacer_advice(const pacer *self, int64_t now_us);

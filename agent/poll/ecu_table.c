#include "agent/poll/ecu_table.h"

#include "common/can/obd_pids.h"

enum { SUPPORT_LENGTH = PID_RANGE / 8 };

ecu_set ecu_table_find(ecu_table *self, uint32_t id)
{
    size_t at = 0;
    while (at < self->count && self->ids[at] != id)
        at++;
    if (at == MAX_ECUS)
        return 0;
    if (at == self->count)
        self->ids[self->count++] = id;
    return 1U << at;
}

ecu_set ecu_table_all(const ecu_table *self)
{
    return (1U << self->count) - 1;
}

static void note_support(ecu_table *self, ecu_set ecu, unsigned range, const uint8_t *bits)
{
    for (unsigned i = 0; i < PID_RANGE && range + i < UINT8_MAX; i++) {
        ecu_set *supporters = &self->supporters[range + i + 1];
        *supporters = bits[i / 8] & 0x80 >> i % 8 ? *supporters | ecu : *supporters & ~ecu;
    }
}

/* All ones is what some ECUs give for "not known". */
static bool shows_running(uint8_t pid, bytes data)
{
    return (pid == ENGINE_SPEED_PID || pid == VEHICLE_SPEED_PID) && data.data[0] != UINT8_MAX &&
           (data.data[0] || data.data[data.size - 1]);
}

pid_reply ecu_table_read(ecu_table *self, ecu_set ecu, bytes pids)
{
    pid_reply reply = {0};
    for (bytes head, data; bytes_take(&pids, 1, &head); reply.pid_count++) {
        uint8_t pid = head.data[0];
        bool is_range = pid % PID_RANGE == 0;
        size_t length = is_range ? SUPPORT_LENGTH : obd_pid_length(pid);
        if (length == 0 || !bytes_take(&pids, length, &data))
            break;
        if (is_range)
            note_support(self, ecu, pid, data.data);
        reply.running |= shows_running(pid, data);
    }
    return reply;
}

#include "tests/support/ecu.h"

#include "common/can/obd_pids.h"

#include <string.h>

static void append_number(buffer *answer, uint32_t number, unsigned size)
{
    while (size-- > 0)
        *buffer_extend(answer, 1) = (uint8_t)(number >> 8 * size);
}

/* The lowest bit says that a later range has PIDs. */
static uint32_t support_bits(const ecu *self, unsigned range)
{
    uint32_t bits = 0;
    for (const uint8_t *pid = self->pids; *pid; pid++)
        if (*pid > range)
            bits |= *pid - range >= 32 ? 1 : 1U << (32 - (*pid - range));
    return bits;
}

static void append_pid(const ecu *self, uint8_t pid, buffer *answer)
{
    bool is_range = pid % 32 == 0;
    if (is_range ? !support_bits(self, pid) : !memchr(self->pids, pid, sizeof self->pids))
        return;
    append_number(answer, pid, 1);
    if (is_range)
        append_number(answer, support_bits(self, pid), 4);
    else if (pid == 0x0C)
        append_number(answer, self->rpm * 4U, 2);
    else if (pid == 0x0D)
        append_number(answer, self->speed_kmh, 1);
    else
        memset(buffer_extend(answer, obd_pid_length(pid)), pid, obd_pid_length(pid));
}

static void append_codes(const uint16_t *codes, buffer *answer)
{
    unsigned count = 0;
    while (codes[count])
        count++;
    append_number(answer, count, 1);
    for (unsigned i = 0; i < count; i++)
        append_number(answer, codes[i], 2);
}

bool ecu_answer(const ecu *self, bytes request, buffer *answer)
{
    uint8_t service = request.data[0];
    buffer_clear(answer);
    append_number(answer, service + 0x40U, 1);
    if (service == 0x01) {
        for (size_t i = 1; i < request.size && (i == 1 || !self->first_pid_only); i++)
            append_pid(self, request.data[i], answer);
    } else if (service == 0x03 || service == 0x07) {
        append_codes(service == 0x03 ? self->stored_codes : self->pending_codes, answer);
    } else if (self->has_vin && bytes_equal(request, bytes_of_text("\x09\x02"))) {
        buffer_printf(answer, "\x02\x01%s", ECU_VIN);
    } else if (self->has_uds && bytes_equal(request, bytes_of_text("\x22\x01\x01"))) {
        append_number(answer, ECU_UDS_IDENTIFIER, 2);
        for (unsigned i = 0; i < ECU_UDS_SIZE; i++)
            append_number(answer, i, 1);
    }
    return answer->size > 1;
}

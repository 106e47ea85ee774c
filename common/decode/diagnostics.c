#include "common/decode/diagnostics.h"

#include "common/can/bit_field.h"
#include "common/can/isotp.h"
#include "common/can/obd_pids.h"
#include "common/decode/ecu_reports.h"

enum { UDS_VIN = 0xF190, UDS_OBD_PAGE = 0xF4, UDS_HEADER_SIZE = 3 };

typedef struct {
    uint32_t request_id, response_id;
    uint16_t identifier;
    bit_field place;
} uds_field;

struct diagnostics {
    size_t obd_count; /* 0 where OBD-II is off */
    uint32_t first_obd_signal, first_uds_signal;
    ARRAY(uds_field) uds;
    isotp *transport;
    ecu_reports reports;
};

static signal_type integer_type(bool is_signed)
{
    return is_signed ? SIGNAL_SIGNED : SIGNAL_UNSIGNED;
}

static void define_obd_signals(decoder_output *output)
{
    for (const obd_parameter *row = OBD_PARAMETERS; row < OBD_PARAMETERS + OBD_PARAMETER_COUNT;
         row++)
        output_define(output, "OBD",
                      (signal_def){.name = (char *)row->name,
                                   .unit = (char *)row->unit,
                                   .factor = row->factor,
                                   .offset = row->offset,
                                   .type = integer_type(row->is_signed),
                                   .kind = row->kind,
                                   .bits = row->bits});
}

static bool define_uds_signal(diagnostics *self, const uds_value *value, decoder_output *output,
                              error *err)
{
    if (value->length < 1 || value->length > 8 ||
        value->start_byte + value->length > ISOTP_MAX_SIZE - UDS_HEADER_SIZE)
        return error_set(err, "UDS value %s: expected 1 to 8 bytes within a reply of up to %d",
                         value->name, ISOTP_MAX_SIZE);
    bit_field place = bit_field_big(value->start_byte * 8u, value->length * 8u, value->is_signed);
    array_push(&self->uds,
               (uds_field){value->request_id, value->response_id, value->identifier, place});
    output_define(output, "UDS",
                  (signal_def){.name = value->name,
                               .unit = value->unit,
                               .factor = value->factor,
                               .offset = value->offset,
                               .type = integer_type(value->is_signed),
                               .kind = value->unit && *value->unit ? SIGNAL_PHYSICAL : SIGNAL_STATE,
                               .bits = place.bits});
    return true;
}

diagnostics *diagnostics_new(const decoder_options *options, decoder_output *output, error *err)
{
    diagnostics *self = memory_new(1, sizeof *self);
    self->transport = isotp_new();
    self->first_obd_signal = (uint32_t)output->signals.list.count;
    if (options->obd) {
        self->obd_count = OBD_PARAMETER_COUNT;
        define_obd_signals(output);
    }
    self->first_uds_signal = (uint32_t)output->signals.list.count;
    for (size_t i = 0; i < options->uds_count; i++)
        if (!define_uds_signal(self, &options->uds[i], output, err))
            return diagnostics_free(self), NULL;
    return self;
}

void diagnostics_free(diagnostics *self)
{
    if (!self)
        return;
    ecu_reports_free(&self->reports);
    isotp_free(self->transport);
    free(self->uds.items);
    free(self);
}

static uint16_t sender_of(const bus_message *reply)
{
    return reply->id & 0xFF;
}

static bytes after(bytes data, size_t size)
{
    size = MIN(size, data.size);
    return (bytes){data.data + size, data.size - size};
}

static void output_pid(const diagnostics *self, uint8_t pid, const uint8_t *data, uint16_t sender,
                       decoder_output *output)
{
    for (uint32_t i = 0; i < OBD_PARAMETER_COUNT && OBD_PARAMETERS[i].pid <= pid; i++) {
        const obd_parameter *row = &OBD_PARAMETERS[i];
        if (row->pid != pid || (row->support_mask && !(data[0] & row->support_mask)))
            continue;
        bit_field place = bit_field_big(row->first_bit, row->bits, row->is_signed);
        output_value(output, self->first_obd_signal + i, bit_field_read(&place, data), sender);
    }
}

/* PIDs follow one another with their data, so one of unknown length hides those after it. */
static frame_verdict take_pids(const diagnostics *self, bytes rest, uint16_t sender,
                               decoder_output *output)
{
    while (rest.size > 0) {
        size_t length = obd_pid_length(rest.data[0]);
        if (!length)
            break;
        if (rest.size <= length)
            return FRAME_WRONG_LENGTH;
        output_pid(self, rest.data[0], rest.data + 1, sender, output);
        rest = after(rest, 1 + length);
    }
    return FRAME_DECODED;
}

/* A count, and then two bytes for each code. */
static frame_verdict take_codes(diagnostics *self, const bus_message *reply, code_status status,
                                decoder_output *output)
{
    bytes body = after(reply->data, 1);
    if (body.size < 1 || body.size < 1 + 2u * body.data[0])
        return FRAME_WRONG_LENGTH;
    code_list codes = {0};
    for (size_t i = 0; i < body.data[0]; i++)
        code_list_add(&codes, (uint32_t)(body.data[1 + 2 * i] << 8 | body.data[2 + 2 * i]));
    ecu_reports_codes(&self->reports, reply, status, &codes, output);
    return FRAME_DECODED;
}

static frame_verdict take_obd_reply(diagnostics *self, const bus_message *reply,
                                    decoder_output *output)
{
    bytes body = after(reply->data, 1);
    switch (reply->data.data[0] - DIAGNOSTIC_REPLY) {
    case OBD_CURRENT_DATA:
        return take_pids(self, body, sender_of(reply), output);
    case OBD_STORED_CODES:
        return take_codes(self, reply, CODES_STORED, output);
    case OBD_PENDING_CODES:
        return take_codes(self, reply, CODES_PENDING, output);
    case OBD_VEHICLE_INFORMATION: /* a count of items may come first, which reads as padding */
        if (body.size > 0 && body.data[0] == OBD_VIN_PID)
            ecu_reports_vin(&self->reports, reply, after(body, 1), output);
        return FRAME_DECODED;
    default:
        return FRAME_DECODED;
    }
}

static bool has_id(uint32_t configured, uint32_t id, bool is_extended)
{
    return id == configured && is_extended == (configured > STANDARD_ID_MAX);
}

static frame_verdict take_uds_reply(diagnostics *self, const bus_message *reply,
                                    decoder_output *output)
{
    if (reply->data.size < UDS_HEADER_SIZE)
        return FRAME_WRONG_LENGTH;
    int identifier = reply->data.data[1] << 8 | reply->data.data[2];
    bytes body = after(reply->data, UDS_HEADER_SIZE);
    frame_verdict verdict = FRAME_DECODED;
    for (uint32_t i = 0; i < self->uds.count; i++) {
        const uds_field *field = &self->uds.items[i];
        if (field->identifier != identifier ||
            !has_id(field->response_id, reply->id, reply->is_extended))
            continue;
        if (field->place.size_needed > body.size)
            verdict = FRAME_WRONG_LENGTH;
        else
            output_value(output, self->first_uds_signal + i,
                         bit_field_read(&field->place, body.data), sender_of(reply));
    }
    if (identifier == UDS_VIN)
        ecu_reports_vin(&self->reports, reply, body, output);
    /* Newer vehicles give the PIDs as identifiers F400 to F4FF. */
    if (self->obd_count && identifier >> 8 == UDS_OBD_PAGE) {
        bytes pid = after(reply->data, 2);
        pid.size = MIN(pid.size, 1 + obd_pid_length(pid.data[0]));
        verdict = take_pids(self, pid, sender_of(reply), output);
    }
    return verdict;
}

frame_verdict diagnostics_take(diagnostics *self, const bus_frame *frame, decoder_output *output)
{
    bus_message reply = {frame->interface, frame->id, frame->flags & FRAME_EXTENDED};
    bool is_obd_reply = self->obd_count && obd_is_reply(frame), is_reply = is_obd_reply;
    bool is_request = self->obd_count && obd_is_request(frame);
    for (size_t i = 0; i < self->uds.count; i++) {
        is_reply |= has_id(self->uds.items[i].response_id, reply.id, reply.is_extended);
        is_request |= has_id(self->uds.items[i].request_id, reply.id, reply.is_extended);
    }
    if (!is_reply)
        return is_request ? FRAME_DECODED : FRAME_UNKNOWN;
    isotp_result result = isotp_take(self->transport, frame, &reply.data);
    if (result != ISOTP_COMPLETE)
        return result == ISOTP_BROKEN ? FRAME_WRONG_LENGTH : FRAME_DECODED;
    if (reply.data.data[0] == UDS_READ_BY_IDENTIFIER + DIAGNOSTIC_REPLY)
        return take_uds_reply(self, &reply, output);
    return is_obd_reply ? take_obd_reply(self, &reply, output) : FRAME_DECODED;
}

bool diagnostics_obd_pid(const diagnostics *self, uint32_t signal, uint8_t *pid)
{
    if (signal - self->first_obd_signal >= self->obd_count)
        return false;
    *pid = OBD_PARAMETERS[signal - self->first_obd_signal].pid;
    return true;
}

bool diagnostics_uds_value(const diagnostics *self, uint32_t signal, size_t *index)
{
    if (signal - self->first_uds_signal >= self->uds.count)
        return false;
    *index = signal - self->first_uds_signal;
    return true;
}

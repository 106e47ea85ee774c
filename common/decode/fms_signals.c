#include "common/decode/fms_signals.h"

#include "common/can/fms.h"
#include "common/can/frame.h"
#include "common/can/j1939.h"
#include "common/decode/ecu_reports.h"

#include <string.h>

enum { LAMPS_SIZE = 2, CODE_SIZE = 4, SPN_NOT_AVAILABLE = 0x7FFFF };

typedef struct {
    uint32_t signal;
    size_t main_row; /* itself, or the row that it stands in for */
    bool has_value;
} fms_row;

struct fms_signals {
    fms_row *rows; /* as FMS_PARAMETERS */
    ecu_reports reports;
};

static size_t main_row_of(const fms_parameter *parameter)
{
    size_t row = 0;
    while (FMS_PARAMETERS[row].stand_in_steps ||
           strcmp(FMS_PARAMETERS[row].name, parameter->name) != 0)
        row++;
    return row;
}

fms_signals *fms_signals_new(decoder_output *output)
{
    fms_signals *self = memory_new(1, sizeof *self);
    self->rows = memory_new(FMS_PARAMETER_COUNT, sizeof *self->rows);
    for (size_t i = 0; i < FMS_PARAMETER_COUNT; i++) {
        const fms_parameter *parameter = &FMS_PARAMETERS[i];
        self->rows[i].main_row = main_row_of(parameter);
        if (!parameter->stand_in_steps)
            self->rows[i].signal = output_define(output, "FMS",
                                                 (signal_def){.name = (char *)parameter->name,
                                                              .unit = (char *)parameter->unit,
                                                              .factor = parameter->factor,
                                                              .offset = parameter->offset,
                                                              .kind = parameter->kind,
                                                              .bits = parameter->bits});
    }
    return self;
}

void fms_signals_free(fms_signals *self)
{
    if (!self)
        return;
    ecu_reports_free(&self->reports);
    free(self->rows);
    free(self);
}

/* Latitude and longitude both 0, which a receiver without a fix may send. */
static bool is_null_position(const bus_message *message)
{
    static const uint8_t ZERO_ZERO[] = {0x00, 0x75, 0x2B, 0x7D, 0x00, 0x75, 0x2B, 0x7D};
    return j1939_pgn(message->id) == PGN_POSITION &&
           bytes_equal(message->data, (bytes){ZERO_ZERO, sizeof ZERO_ZERO});
}

static void take_parameter(fms_signals *self, size_t index, const bus_message *message,
                           decoder_output *output)
{
    const fms_parameter *parameter = &FMS_PARAMETERS[index];
    fms_row *row = &self->rows[index], *main = &self->rows[row->main_row];
    bit_field place = bit_field_little(parameter->first_bit, parameter->bits, false);
    if (place.size_needed > message->data.size || (row != main && main->has_value))
        return;
    uint64_t raw = bit_field_read(&place, message->data.data);
    uint64_t steps = raw * MAX(parameter->stand_in_steps, 1u);
    uint8_t sender = j1939_source(message->id);
    if (raw < j1939_error(place.bits) && steps <= all_ones(place.bits) &&
        !is_null_position(message)) {
        row->has_value = true;
        output_value(output, main->signal, steps, sender);
    } else if (row->has_value || (row == main && !output->states[main->signal].has_value)) {
        output_invalid(output, main->signal, sender);
    }
}

static void take_active_codes(fms_signals *self, const bus_message *message, decoder_output *output)
{
    if (message->data.size < LAMPS_SIZE + CODE_SIZE)
        return;
    code_list codes = {0};
    for (size_t at = LAMPS_SIZE; at + CODE_SIZE <= message->data.size; at += CODE_SIZE) {
        const uint8_t *code = message->data.data + at;
        uint32_t spn = (uint32_t)(code[0] | code[1] << 8 | (code[2] >> 5) << 16);
        if (spn != 0 && spn != SPN_NOT_AVAILABLE)
            code_list_add(&codes, spn << 5 | (code[2] & 31u));
    }
    ecu_reports_codes(&self->reports, message, CODES_ACTIVE, &codes, output);
}

frame_verdict fms_signals_take(fms_signals *self, const bus_message *message,
                               decoder_output *output)
{
    uint32_t pgn = j1939_pgn(message->id);
    if (pgn == PGN_VEHICLE_IDENTIFICATION) {
        ecu_reports_vin(&self->reports, message, message->data, output);
        return FRAME_DECODED;
    }
    if (pgn == PGN_ACTIVE_CODES)
        take_active_codes(self, message, output);
    bool is_known = false;
    for (size_t i = 0; i < FMS_PARAMETER_COUNT && FMS_PARAMETERS[i].pgn <= pgn; i++)
        if (FMS_PARAMETERS[i].pgn == pgn) {
            take_parameter(self, i, message, output);
            is_known = true;
        }
    if (!is_known)
        return FRAME_UNKNOWN;
    return message->data.size < CLASSIC_MAX_LENGTH ? FRAME_WRONG_LENGTH : FRAME_DECODED;
}

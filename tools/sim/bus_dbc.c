#include "tools/sim/messages.h"

#include <inttypes.h>

static uint32_t dbc_id(const sim_message *message)
{
    return message->id | (sim_message_is_extended(message) ? UINT32_C(1) << 31 : 0);
}

static void append_signal(buffer *text, const sim_message *message, const sim_field *field)
{
    const signal_def *signal = sim_field_signal(field);
    buffer_printf(text, " SG_ %s%s", field->name, field->content == FIELD_PAGE ? " M" : "");
    if (field->page)
        buffer_printf(text, " m%d", field->page);
    buffer_printf(text, " : %d|%d@%c%c (%g,%g) [%.10g|%.10g] \"%s\" Gateway\n", field->start_bit,
                  signal->bits, message->big_endian ? '0' : '1',
                  signal->type == SIGNAL_SIGNED ? '-' : '+', signal->factor, signal->offset,
                  signal_value(signal, (uint64_t)sim_signal_lowest_raw(signal)),
                  signal_value(signal, (uint64_t)sim_signal_highest_raw(signal)), signal->unit);
}

static void append_message(buffer *text, const sim_message *message)
{
    buffer_printf(text, "BO_ %" PRIu32 " %s: %d %s\n", dbc_id(message), message->name,
                  message->length, message->node);
    for (const sim_field *field = message->fields; field->name; field++)
        append_signal(text, message, field);
    buffer_printf(text, "\n");
}

static void append_labels(buffer *text, const sim_message *message)
{
    for (const sim_field *field = message->fields; field->name; field++) {
        const signal_def *signal = sim_field_signal(field);
        if (signal->label_count == 0)
            continue;
        buffer_printf(text, "VAL_ %" PRIu32 " %s", dbc_id(message), field->name);
        for (size_t i = 0; i < signal->label_count; i++)
            buffer_printf(text, " %" PRId64 " \"%s\"", signal->labels[i].raw,
                          signal->labels[i].text);
        buffer_printf(text, " ;\n");
    }
}

void sim_bus_append_dbc(buffer *text)
{
    buffer_printf(text, "VERSION \"\"\n\nNS_ :\n\nBS_:\n\n"
                        "BU_: Brakes Powertrain Cabin Receiver Gateway\n\n");
    for (int i = 0; i < SIM_MESSAGE_COUNT; i++)
        append_message(text, &SIM_MESSAGES[i]);
    buffer_printf(text, "CM_ \"The van that caravan sim drives.\";\n"
                        "BA_DEF_ BO_ \"GenMsgCycleTime\" INT 0 65535;\n"
                        "BA_DEF_DEF_ \"GenMsgCycleTime\" 0;\n");
    for (int i = 0; i < SIM_MESSAGE_COUNT; i++)
        buffer_printf(text, "BA_ \"GenMsgCycleTime\" BO_ %" PRIu32 " %d;\n",
                      dbc_id(&SIM_MESSAGES[i]), SIM_MESSAGES[i].period_ms);
    for (int i = 0; i < SIM_MESSAGE_COUNT; i++)
        append_labels(text, &SIM_MESSAGES[i]);
}

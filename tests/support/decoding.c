#include "tests/support/decoding.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/can/candump.h"
#include "common/signal/text.h"
#include "tests/support/unit.h"

#include <stdio.h>

static decoder *current;
static buffer result;
static int64_t now_us;

static void take_event(void *context, const vehicle_event *event)
{
    buffer_printf(context, " %s", event->type);
    for (size_t i = 0; event->fields[i].name; i++)
        buffer_printf(context, "%c%s", i ? ',' : '(', event->fields[i].value);
    buffer_printf(context, ")");
}

decoder *decoding_start(decoder_options options, const char *dbc)
{
    decoder_free(current);
    dbc_source source = {.path = dbc ? (char *)scratch_file("test.dbc", dbc) : NULL};
    options.dbcs = &source;
    options.dbc_count = dbc != NULL;
    options.events = (event_sink){take_event, &result};
    error err;
    current = decoder_new(&options, &err);
    if (!current)
        fail_msg("%s", err.text);
    now_us = 0;
    return current;
}

static reading read_line(const char *line)
{
    reading input = {.kind = *line == '$' ? READING_SENTENCE : READING_FRAME};
    now_us += 10 * MILLISECOND_US;
    if (input.kind == READING_SENTENCE) {
        input.time_us = now_us;
        snprintf(input.sentence.text, sizeof input.sentence.text, "%s", line);
        return input;
    }
    char whole[CANDUMP_LINE_SIZE], time[TIME_TEXT_SIZE];
    format_time(now_us, time);
    snprintf(whole, sizeof whole, "(%s) can0 %s", time, line);
    error err;
    assert_int_equal(candump_parse(*line == '(' ? line : whole, &input.frame, &err),
                     CANDUMP_FILE_FRAME);
    now_us = input.time_us;
    return input;
}

static void print_sample(const sample *item)
{
    const signal_def *signal = &decoder_signals(current)->items[item->signal];
    char value[NUMBER_TEXT_SIZE] = "invalid";
    if (item->quality == QUALITY_MEASURED)
        format_signal_value(signal, item->raw, value);
    buffer_printf(&result, " %s=%s", signal->name, value);
    if (item->sender != SENDER_NONE)
        buffer_printf(&result, "@%02X", item->sender);
}

const char *decoding_feed(const char *lines)
{
    buffer_clear(&result);
    char *copy = text_copy(lines), *rest = copy;
    while (rest) {
        reading input = read_line(strsep(&rest, "\n"));
        sample_list samples = {0};
        decoder_take(current, &input, &samples);
        for (size_t i = 0; i < samples.count; i++)
            print_sample(&samples.items[i]);
        free(samples.items);
    }
    free(copy);
    return buffer_text(&result) + (result.size > 0);
}

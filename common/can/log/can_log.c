#include "common/can/log/can_log.h"

#include "common/base/memory.h"
#include "common/can/log/blf.h"
#include "common/can/log/format.h"
#include "common/signal/scan.h"

#define FORMAT_ROW(name) &(name),
static const text_log_format *const FORMATS[] = {LOG_FORMATS(FORMAT_ROW)};

/* Files that users may take for logs that can be read, by how they start. */
static const struct {
    const char *start, *advice;
} OTHER_FILES[] = {
    {"MDF ", "it is an MDF file; convert it to ASC, BLF or a candump log"},
    {"UnFinMF", "it is an MDF file; convert it to ASC, BLF or a candump log"},
    {"\xFF\xFE", "it is UTF-16 text; save it as UTF-8"},
    {"\xFE\xFF", "it is UTF-16 text; save it as UTF-8"},
    {"PK\x03\x04", "it is a ZIP archive; unpack it first"},
    {"\xFD\x37zXZ", "it is packed by xz; unpack it first"},
    {"BZh", "it is packed by bzip2; unpack it first"},
    {"CVPK", "it is packed by Caravan; pipe it through \"caravan unpack\""},
    {"$G", "it is an NMEA log; give it with --nmea"},
    {"VERSION", "it is a DBC file; give it with --dbc"},
};

struct can_log {
    log_input *input;
    blf_reader *blf;
    const text_log_format *format;
    void *state;
};

static bool starts_with(log_input *input, const char *start)
{
    bytes wanted = bytes_of_text(start);
    return bytes_equal(log_input_peek(input, wanted.size), wanted);
}

static const text_log_format *find_format(log_input *input)
{
    for (const char *line; (line = log_input_line(input));)
        for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
            if (FORMATS[i]->recognises(line))
                return FORMATS[i];
    return NULL;
}

static bool is_empty(log_input *input)
{
    bytes head = log_input_peek(input, LOG_LOOKAHEAD_SIZE);
    const char *text = (const char *)head.data;
    scan_text(&text, "\xEF\xBB\xBF");
    return text + strspn(text, " \t\r\n") == (const char *)head.data + head.size;
}

static void explain_unknown(log_input *input, error *err)
{
    const char *advice = "expected a candump, Vector ASC or BLF, PEAK TRC or SavvyCAN CSV log";
    for (size_t i = 0; i < COUNT_OF(OTHER_FILES); i++)
        if (starts_with(input, OTHER_FILES[i].start))
            advice = OTHER_FILES[i].advice;
    if (!log_input_failed(input, err))
        error_format(err, "%s:1: cannot read it as a CAN log: %s", log_input_name(input), advice);
}

can_log *can_log_open(log_input *input, error *err)
{
    can_log self = {.input = input};
    if (starts_with(input, BLF_SIGNATURE)) {
        self.blf = blf_open(input, err);
        return self.blf ? memory_copy(&self, sizeof self) : NULL;
    }
    log_input_mark(input);
    self.format = find_format(input);
    log_input_rewind(input);
    /* With no good line at all, candump's reader can still say what is wrong with each. */
    if (!self.format && !is_empty(input) && !starts_with(input, "("))
        return explain_unknown(input, err), NULL;
    if (!self.format)
        self.format = &CANDUMP_LOG;
    self.state = memory_new(1, self.format->state_size);
    if (self.format->prepare) {
        log_input_mark(input);
        self.format->prepare(self.state, input);
        log_input_rewind(input);
    }
    return memory_copy(&self, sizeof self);
}

void can_log_close(can_log *self)
{
    if (!self)
        return;
    blf_close(self->blf);
    free(self->state);
    free(self);
}

bool can_log_next(can_log *self, bus_frame *frame)
{
    if (self->blf)
        return blf_next(self->blf, frame);
    for (const char *line; (line = log_input_line(self->input));) {
        error cause;
        frame_clear(frame);
        line_result result = self->format->read_line(self->state, line, frame, &cause);
        if (result == LINE_FRAME)
            return true;
        if (result == LINE_BROKEN)
            log_input_report(self->input, cause.text);
    }
    return false;
}

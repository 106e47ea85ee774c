#include "common/pack/log_codec.h"

#include "common/base/memory.h"
#include "common/codec/frame_codec.h"

#include <string.h>

enum { LAYOUT_BITS = 5, MAX_LAYOUTS = 1 << LAYOUT_BITS };

/* The contexts of this file's flags and fields. */
enum { IS_FRAME = 0x400, SAME_LAYOUT, IS_KNOWN_LAYOUT, LAYOUT_NUMBER, LAYOUT_BYTE };

struct log_model {
    frame_model *frames;
    mixer *mixer;
    uint32_t were_frames; /* a bit for each line */

    line_layout layouts[MAX_LAYOUTS]; /* when all are used, each gives way in turn */
    uint32_t layouts_met, last_layout;

    uint64_t recent_text;
    uint32_t word;
    uint8_t above[LINE_MAX_SIZE + 1]; /* the last line of text */
};

log_model *log_model_new(void)
{
    log_model *self = memory_new(1, sizeof *self);
    self->frames = frame_model_new(0);
    self->mixer = frame_model_mixer(self->frames);
    return self;
}

void log_model_free(log_model *self)
{
    if (self)
        frame_model_free(self->frames);
    free(self);
}

static bool code_is_frame(range_coder *coder, log_model *self, bool is_frame)
{
    is_frame = code_flag(coder, self->mixer, join(IS_FRAME, self->were_frames & 7), is_frame);
    self->were_frames = self->were_frames << 1 | is_frame;
    return is_frame;
}

static bool same_layout(const line_layout *a, const line_layout *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static uint32_t code_new_layout(range_coder *coder, log_model *self, line_layout layout)
{
    uint8_t *fields = (uint8_t *)&layout;
    const uint8_t *last = (const uint8_t *)&self->layouts[self->last_layout];
    for (uint32_t i = 0; i < sizeof layout; i++) {
        uint32_t context = join(LAYOUT_BYTE, self->layouts_met > 0 ? i : 0);
        if (code_flag(coder, self->mixer, context, fields[i] == last[i]))
            fields[i] = last[i];
        else
            fields[i] = (uint8_t)code_field(coder, self->mixer, context, 8, fields[i]);
    }
    uint32_t number = self->layouts_met++ % MAX_LAYOUTS;
    self->layouts[number] = layout;
    return number;
}

/* Where layouts vary, they mostly go with the id: a direction, an interface's padding. */
static void code_layout(range_coder *coder, log_model *self, log_line *line)
{
    uint32_t number = self->last_layout, sender = 0;
    if (self->layouts_met > 1) {
        sender = join(line->frame.id, line->frame.length);
        for (const char *letter = line->frame.interface; *letter; letter++)
            sender = join(sender, (uint8_t)*letter);
    }
    if (!code_flag(coder, self->mixer, join3(SAME_LAYOUT, sender, number),
                   same_layout(&line->layout, &self->layouts[number]))) {
        for (number = 0; number < MAX_LAYOUTS; number++)
            if (same_layout(&line->layout, &self->layouts[number]))
                break;
        if (code_flag(coder, self->mixer, IS_KNOWN_LAYOUT, number < MAX_LAYOUTS))
            number =
                code_field(coder, self->mixer, join(LAYOUT_NUMBER, sender), LAYOUT_BITS, number);
        else
            number = code_new_layout(coder, self, line->layout);
    }
    self->last_layout = number;
    line->layout = self->layouts[number];
}

static uint8_t code_letter(range_coder *coder, log_model *self, size_t column, uint8_t letter)
{
    uint32_t recent = (uint32_t)self->recent_text, older = (uint32_t)(self->recent_text >> 32);
    uint32_t above = (uint32_t)self->above[column] << 8 | self->above[column + 1];
    const uint32_t contexts[QUESTION_CONTEXTS] = {
        recent & 0xFF,       recent & 0xFFFF, recent,
        join(recent, older), self->word,      join3(above, (uint32_t)column, recent & 0xFF),
    };
    uint32_t known = 1;
    for (unsigned bit = 8; bit-- > 0;) {
        question asked = {TOPIC_TEXT, .variant = bit, .subject = (uint32_t)MIN(column, 100)};
        for (unsigned i = 0; i < QUESTION_CONTEXTS; i++)
            asked.contexts[i] = join(contexts[i], known);
        known = known << 1 | code_answer(coder, self->mixer, &asked, letter >> bit & 1);
    }
    letter = (uint8_t)known;
    self->recent_text = self->recent_text << 8 | letter;
    self->word = letter == '\n' || letter == '.' ? 0 : join(self->word, letter);
    self->above[column] = letter;
    return letter;
}

/* A line without letters fits either case, and keeps the last. */
static bool parse_like_last(const log_model *self, bytes text, log_line *line)
{
    if (!log_line_parse(text, line))
        return false;
    if (self->layouts[self->last_layout].lower_case && !line->layout.lower_case) {
        uint8_t lowered[LINE_MAX_SIZE];
        line->layout.lower_case = true;
        line->layout.lower_case =
            bytes_equal(text, (bytes){lowered, log_line_format(line, lowered)});
    }
    return true;
}

bool log_write_line(range_coder *coder, log_model *self, bytes text)
{
    log_line line;
    if (code_is_frame(coder, self, parse_like_last(self, text, &line))) {
        code_frame(coder, self->frames, &line.frame);
        code_layout(coder, self, &line);
        return true;
    }
    for (size_t i = 0; i < text.size; i++)
        code_letter(coder, self, i, text.data[i]);
    return false;
}

size_t log_read_line(range_coder *coder, log_model *self, size_t size_left,
                     uint8_t text[LINE_MAX_SIZE])
{
    size_t size = 0;
    if (code_is_frame(coder, self, false)) {
        log_line line = {0};
        if (!code_frame(coder, self->frames, &line.frame))
            return 0;
        code_layout(coder, self, &line);
        size = log_line_format(&line, text);
        return size <= size_left ? size : 0;
    }
    while (size < MIN(size_left, LINE_MAX_SIZE) && (size == 0 || text[size - 1] != '\n')) {
        text[size] = code_letter(coder, self, size, 0);
        size++;
    }
    return size;
}

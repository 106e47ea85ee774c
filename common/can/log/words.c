#include "common/can/log/words.h"

#include "common/signal/scan.h"

word word_take(const char **at)
{
    scan_blanks(at);
    const char *start = *at;
    while (**at && !is_blank(**at))
        (*at)++;
    return (word){start, (size_t)(*at - start)};
}

bool word_is(word self, const char *text)
{
    return self.length == strlen(text) && strncasecmp(self.start, text, self.length) == 0;
}

bool word_number(word self, unsigned base, uint32_t max, uint32_t *value)
{
    uint64_t number = 0;
    for (size_t i = 0; i < self.length; i++) {
        unsigned digit = (unsigned)hex_digit_value(self.start[i]);
        number = number * base + digit;
        if (digit >= base || number > max)
            return false;
    }
    *value = (uint32_t)number;
    return self.length > 0;
}

bool word_decimal(word self, int64_t *millionths)
{
    char text[32];
    if (self.length >= sizeof text)
        return false;
    memcpy(text, self.start, self.length);
    text[self.length] = '\0';
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    const char *at = text;
    return scan_decimal(&at, millionths) && !*at;
}

bool words_take_data(const char **at, unsigned base, bus_frame *frame)
{
    for (int i = 0; i < frame->length; i++) {
        uint32_t value = 0;
        if (!word_number(word_take(at), base, UINT8_MAX, &value))
            return false;
        frame->data[i] = (uint8_t)value;
    }
    return true;
}

#include "common/can/dbc/encoding.h"

#include "common/base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <strings.h>

static const uint8_t NEVER_UTF8 = 0xFF;

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcasecmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

/* It is what Vector's tools write, and a gateway's image may have no iconv modules to load. */
static void convert_windows_1252(bytes text, buffer *out)
{
    static const char *const FROM_0X80[32] = {
        "€",  NULL, "‚", "ƒ", "„", "…", "†", "‡", "ˆ", "‰", "Š", "‹", "Œ", NULL, "Ž", NULL,
        NULL, "‘",  "’", "“", "”", "•", "–", "—", "˜", "™", "š", "›", "œ", NULL, "ž", "Ÿ"};
    for (const uint8_t *at = text.data; at < text.data + text.size; at++) {
        if (*at >= 0xA0)
            buffer_append(out, (uint8_t[]){0xC0 | *at >> 6, 0x80 | (*at & 0x3F)}, 2);
        else if (*at >= 0x80 && FROM_0X80[*at - 0x80])
            buffer_printf(out, "%s", FROM_0X80[*at - 0x80]);
        else
            buffer_append(out, *at < 0x80 ? at : &NEVER_UTF8, 1);
    }
}

static bool convert_by_iconv(bytes text, const char *encoding, buffer *out, error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_set(err,
                         "encoding: this system cannot read \"%s\"; name one that `iconv -l` "
                         "lists, or save the file as UTF-8",
                         encoding);
    char *in = (char *)text.data;
    for (size_t in_left = text.size; in_left > 0;) {
        char chunk[4096], *end = chunk;
        size_t room = sizeof chunk;
        bool stuck = iconv(converter, &in, &in_left, &end, &room) == (size_t)-1 && errno != E2BIG;
        buffer_append(out, chunk, (size_t)(end - chunk));
        if (stuck && in_left > 0) {
            buffer_append(out, &NEVER_UTF8, 1);
            in++, in_left--;
        }
    }
    iconv_close(converter);
    return true;
}

bool text_to_utf8(buffer *text, const char *encoding, error *err)
{
    if (!encoding || is_one_of(encoding, (const char *[]){"", "utf-8", "utf8", NULL}) ||
        !text->size)
        return true;
    buffer converted = {0};
    if (is_one_of(encoding, (const char *[]){"cp1252", "windows-1252", "latin1", "latin-1",
                                             "iso-8859-1", NULL}))
        convert_windows_1252(buffer_bytes(text), &converted);
    else if (!convert_by_iconv(buffer_bytes(text), encoding, &converted, err))
        return false;
    buffer_free(text);
    *text = converted;
    return true;
}

/* The bytes of the character that `text` starts with; 0 where it is none. */
static size_t character_size(bytes text)
{
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = text.data[0];
    if (first < 0x80)
        return 1;
    size_t size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
    if (first < 0xC0 || first > 0xF4 || size > text.size)
        return 0;
    uint32_t code = first & (0x7Fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3Fu);
    }
    return code >= LEAST[size] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? size : 0;
}

bool text_repair_utf8(bytes text, char *repaired, size_t capacity)
{
    bool was_valid = true;
    size_t used = 0;
    while (text.size > 0) {
        size_t size = character_size(text);
        bytes character = size ? (bytes){text.data, size} : bytes_of_text("\xEF\xBF\xBD");
        if (used + character.size >= capacity)
            break;
        memcpy(repaired + used, character.data, character.size);
        used += character.size;
        was_valid &= size > 0;
        size = MAX(size, 1u);
        text = (bytes){text.data + size, text.size - size};
    }
    repaired[used] = '\0';
    return was_valid;
}

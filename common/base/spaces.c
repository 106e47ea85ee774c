#include "common/base/spaces.h"

size_t spaces_make_plain(char *text, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        if (i + 1 < size && text[i] == '\xC2' && text[i + 1] == '\xA0')
            text[++i] = ' ';
        text[kept++] = text[i];
    }
    return kept;
}

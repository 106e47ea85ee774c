#include "common/decode/decoder.h"

#include <string.h>

dbc_source dbc_source_parse(const char *text)
{
    size_t length = strcspn(text, "=/");
    if (text[length] != '=' || length == 0 || length >= INTERFACE_NAME_SIZE)
        return (dbc_source){.path = text_copy(text)};
    return (dbc_source){text_copy_n(text, length), text_copy(text + length + 1)};
}

void dbc_source_free(dbc_source *self)
{
    free(self->interface);
    free(self->path);
    free(self->encoding);
    *self = (dbc_source){0};
}

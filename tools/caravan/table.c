#include "tools/caravan/table.h"

#include "common/base/buffer.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

enum { GAP = 2 };

void table_add(table *self, const char *utf8)
{
    static locale_t unicode; /* for this alone: numbers everywhere must keep the C locale's point */
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    buffer shown = {0};
    int width = 0;
    for (size_t size = 0; *utf8; utf8 += size) {
        wchar_t character = 0;
        size = mbrtowc(&character, utf8, strnlen(utf8, MB_CUR_MAX), &(mbstate_t){0});
        int columns = size <= MB_CUR_MAX ? wcwidth(character) : -1;
        size = size <= MB_CUR_MAX ? size : 1;
        buffer_append(&shown, columns < 0 ? "?" : utf8, columns < 0 ? 1 : size);
        width += columns < 0 ? 1 : columns;
    }
    uselocale(before);
    array_push(self, (table_cell){text_copy(buffer_text(&shown)), width});
    buffer_free(&shown);
}

void table_end_row(table *self)
{
    if (self->count)
        self->items[self->count - 1].ends_row = true;
}

void table_print(table *self, FILE *out)
{
    int *widths = memory_new(self->count + 1, sizeof *widths);
    for (size_t i = 0, column = 0; i < self->count; i++) {
        widths[column] = MAX(widths[column], self->items[i].width);
        column = self->items[i].ends_row ? 0 : column + 1;
    }
    for (size_t i = 0, column = 0; i < self->count; i++) {
        table_cell *cell = &self->items[i];
        if (cell->ends_row)
            fprintf(out, "%s\n", cell->text);
        else
            fprintf(out, "%s%*s", cell->text, widths[column] - cell->width + GAP, "");
        column = cell->ends_row ? 0 : column + 1;
        free(cell->text);
    }
    free(widths);
    free(self->items);
    *self = (table){0};
}

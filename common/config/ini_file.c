#include "common/config/ini_file.h"

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/secrets.h"
#include "common/base/spaces.h"
#include "common/config/suggest.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *rest;
    const ini_section *sections, *section;
    void *context, *target;
    char header[INI_MAX_LINE_LENGTH + 1];
    ini_entry entry;
    error *err;
    bool failed;
} parser;

static char *trimmed(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static bool open_section(parser *self, const char *line)
{
    snprintf(self->header, sizeof self->header, "%s", line + 1);
    char *end = self->header + strcspn(self->header, ";#");
    *end = '\0';
    end = strrchr(self->header, ']');
    if (!end || *trimmed(end + 1))
        return error_set(self->err, "expected a section such as [%s], got \"%s\"",
                         self->sections->name, line);
    *end = '\0';
    char *name = trimmed(self->header), *argument = name + strcspn(name, " \t");
    if (*argument)
        *argument++ = '\0';
    self->entry.argument = trimmed(argument);

    suggestion nearest = {.typed = name};
    const ini_section *section = self->sections;
    for (; section->name && strcasecmp(section->name, name) != 0; section++)
        suggestion_offer(&nearest, section->name);
    if (!section->name)
        return error_set(self->err, "unknown section [%s]; did you mean [%s]?", name, nearest.best);
    if (!section->argument != !*self->entry.argument)
        return error_set(self->err, "expected [%s%s%s], got \"%s\"", section->name,
                         section->argument ? " " : "", section->argument ? section->argument : "",
                         line);
    self->section = section;
    self->target =
        section->open ? section->open(self->context, &self->entry, self->err) : self->context;
    return self->target != NULL;
}

/* Feeds inih. Headers are taken here: it would cut long ones short and skip empty sections. */
static char *next_line(char *line, int capacity, void *stream)
{
    parser *self = stream;
    if (self->failed || !*self->rest)
        return NULL;
    self->entry.line++;
    self->rest += strspn(self->rest, " \t"); /* to inih, an indented line continues a value */
    size_t length = strcspn(self->rest, "\r\n");
    snprintf(line, (size_t)capacity, "%.*s", (int)length, self->rest);
    self->rest += length;
    self->rest += *self->rest == '\r';
    self->rest += *self->rest == '\n';
    if (length > INI_MAX_LINE_LENGTH && !strchr(";#", *line))
        self->failed =
            !error_set(self->err, "the line is longer than %d characters", INI_MAX_LINE_LENGTH);
    else if (*line == '[')
        self->failed = !open_section(self, line);
    else
        return line;
    *line = '\0';
    return line;
}

static bool unknown_key(const parser *self, const char *name)
{
    suggestion nearest = {.typed = name};
    for (const ini_key *key = self->section->keys; key->name; key++)
        suggestion_offer(&nearest, key->name);
    for (const ini_section *other = self->sections; other->name; other++)
        for (const ini_key *key = other->keys; key->name; key++)
            if (nearest.distance > 2 && strcasecmp(key->name, name) == 0)
                return error_set(self->err, "unknown key here; it belongs under [%s]", other->name);
    return error_set(self->err, "unknown key; did you mean \"%s\"?", nearest.best);
}

static char *unquoted(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool set_key(parser *self, const char *name, const char *value)
{
    if (!self->section)
        return error_set(self->err, "\"%s\" stands before any section, such as [%s]", name,
                         self->sections->name);
    const ini_key *key = self->section->keys;
    while (key->name && strcasecmp(key->name, name) != 0)
        key++;
    char *copy = text_copy(value);
    self->entry.value = unquoted(copy);
    bool ok = key->name ? key->set(self->target, &self->entry, self->err) : unknown_key(self, name);
    free(copy);
    return ok || error_prefix(self->err, "[%s%s%s] %s", self->section->name,
                              *self->entry.argument ? " " : "", self->entry.argument, name);
}

static int take_pair(void *user, const char *section, const char *name, const char *value)
{
    (void)section;
    parser *self = user;
    self->failed = !set_key(self, name, value);
    return 1;
}

bool ini_read_text(const char *file, const char *text, const ini_section *sections, void *context,
                   error *err)
{
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    char *plain = text_copy(text);
    plain[spaces_make_plain(plain, strlen(plain))] = '\0';
    parser self = {.rest = plain + (strncmp(plain, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0),
                   .sections = sections,
                   .context = context,
                   .entry = {.file = file},
                   .err = err};
    ini_max_line = INI_MAX_LINE_LENGTH + 3;
    ini_inline_comment_prefixes = (char *)";#";
    int bad_line = ini_parse_stream(next_line, &self, take_pair, &self);
    free(plain);
    if (bad_line)
        return error_set(err, "%s:%d: expected \"key = value\", a [section] or a ; comment", file,
                         bad_line);
    if (self.failed)
        secrets_hide_keys(err->text); /* a key on the wrong line is quoted with it */
    return !self.failed || error_prefix(err, "%s:%d", file, self.entry.line);
}

bool ini_read_file(const char *path, const ini_section *sections, void *context, error *err)
{
    buffer text = {0};
    bool ok = file_read(path, INI_MAX_FILE_SIZE, &text, err);
    if (ok && strlen(buffer_text(&text)) != text.size)
        ok =
            error_set(err, "%s: not UTF-8 text; if it was saved as UTF-16, save it as UTF-8", path);
    ok = ok && ini_read_text(path, buffer_text(&text), sections, context, err);
    buffer_free(&text);
    return ok;
}

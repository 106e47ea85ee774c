#include "tools/caravan/backup/manifest.h"

#include "common/base/file.h"
#include "common/base/hash.h"

#include <inttypes.h>
#include <string.h>

enum { VERSION = 1, MAX_MANIFEST_SIZE = 16 << 20 };

static const char MAGIC[] = "caravan-backup ";

static bool hash_as_text(const char *backup, const char *name, char text[HASH_TEXT_SIZE],
                         error *err)
{
    char *path = text_format("%s/%s", backup, name);
    content_hash hash;
    bool ok = hash_file(path, &hash, err);
    if (ok)
        hex_format(hash_view(&hash), text);
    free(path);
    return ok;
}

bool manifest_write(const char *backup, int64_t copied_us, error *err)
{
    name_list names = {0};
    buffer text = {0};
    bool ok = folder_list(backup, &names, err);
    buffer_printf(&text, "%s%d %" PRId64 " %zu\n", MAGIC, VERSION, copied_us, names.count);
    for (size_t i = 0; ok && i < names.count; i++) {
        char hash[HASH_TEXT_SIZE] = "";
        ok = hash_as_text(backup, names.items[i], hash, err);
        buffer_printf(&text, "%s %s\n", hash, names.items[i]);
    }
    char *path = text_format("%s/" MANIFEST_FILE, backup);
    ok = ok && file_replace(path, buffer_bytes(&text), err);
    free(path);
    buffer_free(&text);
    name_list_free(&names);
    return ok;
}

static bool read_head(const char *line, int64_t *copied_us, size_t *count, error *err)
{
    if (strncmp(line, MAGIC, strlen(MAGIC)) != 0)
        return error_set(err, "it is no list of a backup's files");
    char *at = NULL;
    long version = strtol(line + strlen(MAGIC), &at, 10);
    if (version > VERSION)
        return error_set(err, "the backup has format version %ld, and this program knows up to %d",
                         version, VERSION);
    *copied_us = strtoll(at, &at, 10);
    *count = strtoul(at, &at, 10);
    return (version == VERSION && !*at && *count > 0) || error_set(err, "it is damaged");
}

static bool verify_line(const char *backup, const char *line, name_list *names, error *err)
{
    if (strlen(line) <= HASH_TEXT_SIZE || strstr(line, "..") || line[HASH_TEXT_SIZE] == '/')
        return error_set(err, "expected a hash and a path within the backup");
    const char *name = line + HASH_TEXT_SIZE;
    char hash[HASH_TEXT_SIZE];
    array_push(names, text_copy(name));
    return hash_as_text(backup, name, hash, err) &&
           (strncmp(line, hash, strlen(hash)) == 0 ||
            error_set(err, "%s has changed since the backup was taken", name));
}

bool manifest_verify(const char *backup, int64_t *copied_us, name_list *names, error *err)
{
    char *path = text_format("%s/" MANIFEST_FILE, backup);
    buffer content = {0};
    bool ok = file_read(path, MAX_MANIFEST_SIZE, &content, err);
    char *text = text_copy(buffer_text(&content)), *rest = text;
    size_t count = 0;
    ok = ok && (read_head(strsep(&rest, "\n"), copied_us, &count, err) ||
                error_prefix(err, "%s:1", path));
    for (size_t i = 0; ok && i < count; i++)
        ok = verify_line(backup, rest ? strsep(&rest, "\n") : "", names, err) ||
             error_prefix(err, "%s:%zu", path, i + 2);
    free(text);
    buffer_free(&content);
    free(path);
    return ok;
}

#include "agent/state/item_store.h"

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/record/item.h"
#include "common/record/limits.h"
#include "common/record/message.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *path_with(const char *folder, const content_hash *hash, const char *suffix)
{
    char name[HASH_TEXT_SIZE];
    hex_format(hash_view(hash), name);
    return text_format("%s/item-%s%s", folder, name, suffix);
}

char *item_path(const char *folder, const content_hash *hash)
{
    return path_with(folder, hash, "");
}

/* Negative where there is none. */
static int64_t size_of(const char *folder, const content_hash *hash, const char *suffix)
{
    char *path = path_with(folder, hash, suffix);
    struct stat status;
    int64_t size = stat(path, &status) == 0 ? status.st_size : -1;
    free(path);
    return size;
}

Wire__Config *item_read_config(const char *folder, const content_hash *hash, error *err)
{
    char *path = item_path(folder, hash);
    buffer content = {0};
    Wire__Config *config = NULL;
    if (file_read(path, ITEM_MAX_CONTENT, &content, err)) {
        config = wire__config__unpack(NULL, content.size, content.data);
        if (!config)
            error_set(err, "the config does not parse");
    }
    buffer_free(&content);
    free(path);
    return config;
}

bool item_is_missing(const char *folder, const content_hash *hash, item_need *need)
{
    if (size_of(folder, hash, "") >= 0)
        return false;
    *need = (item_need){false, *hash, (uint32_t)MAX(size_of(folder, hash, ".part"), 0)};
    return true;
}

bool item_find_need(const char *folder, const content_hash *config, item_need *need, error *err)
{
    *need = (item_need){.complete = true};
    if (item_is_missing(folder, config, need))
        return true;
    Wire__Config *parsed = item_read_config(folder, config, err);
    if (!parsed)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && need->complete && i < parsed->n_files; i++) {
        content_hash file;
        ok = hash_from(from_binary(parsed->files[i]->hash), &file) ||
             error_set(err, "the config names a file without a hash");
        if (ok)
            item_is_missing(folder, &file, need);
    }
    wire__config__free_unpacked(parsed, NULL);
    return ok;
}

/* Not synced: what a power cut damages fails the hash, and is fetched again. */
static bool append_piece(const char *part, bytes data, error *err)
{
    FILE *file = fopen(part, "abe");
    if (!file)
        return error_errno(err, "%s", part);
    bool written = fwrite(data.data, 1, data.size, file) == data.size;
    return (fclose(file) == 0 && written) || error_errno(err, "%s", part);
}

static bool finish_item(const char *folder, const content_hash *hash, const char *part, error *err)
{
    buffer item = {0}, content = {0};
    bool ok = file_read(part, ITEM_MAX_SIZE, &item, err);
    content_hash found = hash_bytes(buffer_bytes(&item));
    char *path = item_path(folder, hash);
    ok = ok && (hash_equal(&found, hash) || error_set(err, "%s: does not match its hash", part)) &&
         item_unpack(buffer_bytes(&item), &content, err) &&
         file_replace(path, buffer_bytes(&content), err);
    unlink(part);
    free(path);
    buffer_free(&item);
    buffer_free(&content);
    return ok;
}

bool item_take_piece(const char *folder, const Wire__Piece *piece, error *err)
{
    content_hash hash;
    item_need need;
    if (!hash_from(from_binary(piece->hash), &hash) || !item_is_missing(folder, &hash, &need) ||
        piece->offset != need.offset)
        return true;
    if (!piece->total || piece->total > ITEM_MAX_SIZE)
        return error_set(err, "the server has no such item, or one over %d bytes", ITEM_MAX_SIZE);
    char *part = path_with(folder, &hash, ".part");
    bool ok = folder_create(folder, err) &&
              (!piece->data.len || append_piece(part, from_binary(piece->data), err));
    if (ok && (!piece->data.len || piece->offset + piece->data.len >= piece->total))
        ok = finish_item(folder, &hash, part, err);
    free(part);
    return ok;
}

static void list_item(buffer *names, bytes hash)
{
    char name[HASH_TEXT_SIZE];
    hex_format((bytes){hash.data, MIN(hash.size, HASH_SIZE)}, name);
    buffer_printf(names, "/item-%s", name);
}

static void delete_others(const char *folder, const buffer *needed)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));)
        if (strncmp(entry->d_name, "item-", 5) == 0 && !strstr(buffer_text(needed), entry->d_name))
            unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
}

void item_prune(const char *folder, const content_hash *configs, size_t count)
{
    buffer needed = {0};
    for (size_t i = 0; i < count; i++) {
        list_item(&needed, hash_view(&configs[i]));
        Wire__Config *config = item_read_config(folder, &configs[i], &(error){0});
        for (size_t file = 0; config && file < config->n_files; file++)
            list_item(&needed, from_binary(config->files[file]->hash));
        if (config)
            wire__config__free_unpacked(config, NULL);
    }
    delete_others(folder, &needed);
    buffer_free(&needed);
}

void item_keep_only(const char *folder, const content_hash *hash)
{
    buffer needed = {0};
    list_item(&needed, hash_view(hash));
    delete_others(folder, &needed);
    buffer_free(&needed);
}

#include "tests/sim/disk.h"

#include <string.h>

enum { SECTOR_SIZE = 512 };

disk_file *disk_find(disk *self, const char *path)
{
    for (size_t i = 0; i < self->files.count; i++)
        if (strcmp(self->files.items[i]->path, path) == 0)
            return self->files.items[i];
    disk_file *file = memory_copy(&(disk_file){text_copy(path)}, sizeof *file);
    array_push(&self->files, file);
    return file;
}

void disk_delete(disk_file *file)
{
    file->exists = false;
    file->unsynced.count = 0;
    buffer_clear(&file->cached);
    buffer_clear(&file->durable);
}

bool disk_refuses(disk *self, fault trouble)
{
    if (world.now_us >= self->troubles[trouble].until_us || !chance(self->troubles[trouble].chance))
        return false;
    strike(trouble, self->side);
    self->refusals++;
    return true;
}

static void grow(buffer *content, size_t size)
{
    size_t more = size - MIN(size, content->size);
    if (more > 0)
        memset(buffer_extend(content, more), 0, more);
}

static void replace(buffer *content, const buffer *source)
{
    buffer_clear(content);
    buffer_append(content, source->data, source->size);
}

void disk_write(disk_file *file, size_t offset, bytes data)
{
    if (data.size == 0)
        return;
    grow(&file->cached, offset + data.size);
    memcpy(file->cached.data + offset, data.data, data.size);
    array_push(&file->unsynced, (unsynced_write){offset, data.size});
    digest_number(offset << 20 | data.size);
}

void disk_truncate(disk_file *file, size_t size)
{
    if (size >= file->cached.size)
        return;
    buffer_truncate(&file->cached, size);
    array_push(&file->unsynced, (unsynced_write){size});
}

/* Gives how many of the bytes are still in the file. */
static size_t persist(disk_file *file, size_t offset, size_t size)
{
    if (offset >= file->cached.size)
        return 0;
    size = MIN(size, file->cached.size - offset);
    grow(&file->durable, offset + size);
    memcpy(file->durable.data + offset, file->cached.data + offset, size);
    return size;
}

static void keep(disk_file *file, unsynced_write write)
{
    if (write.size > 0)
        persist(file, write.offset, write.size);
    else if (write.offset < file->durable.size)
        buffer_truncate(&file->durable, write.offset);
}

/* Each sector is old, new or noise. Bytes beside the write are safe, as SQLite assumes. */
static void tear(disk_file *file, unsynced_write write)
{
    for (size_t at = write.offset, end = at + write.size, next = 0; at < end; at = next) {
        next = MIN((at / SECTOR_SIZE + 1) * SECTOR_SIZE, end);
        size_t size = chance(0.6) ? persist(file, at, next - at) : 0;
        for (size_t i = chance(0.2) ? size / 2 : size; i < size; i++)
            file->durable.data[at + i] = (uint8_t)prng_next(&world.random);
    }
}

void disk_sync(disk_file *file)
{
    for (size_t i = 0; i < file->unsynced.count; i++)
        keep(file, file->unsynced.items[i]);
    file->unsynced.count = 0;
}

void disk_fail_sync(disk *self, disk_file *file)
{
    double share_kept = (double[]){0, 0.5, 0.9, 1}[between(0, 3)];
    for (size_t i = 0; i < file->unsynced.count; i++) {
        if (chance(share_kept)) {
            keep(file, file->unsynced.items[i]);
        } else if (file->unsynced.items[i].size > SECTOR_SIZE && chance(0.5)) {
            tear(file, file->unsynced.items[i]);
            strike(TORN_WRITE, self->side);
        } else {
            strike(DROPPED_WRITE, self->side);
        }
    }
    file->unsynced.count = 0;
}

void disk_drop_cache(disk_file *file)
{
    replace(&file->cached, &file->durable);
}

void disk_cut_power(disk *self)
{
    for (size_t i = 0; i < self->files.count; i++) {
        disk_file *file = self->files.items[i];
        disk_fail_sync(self, file);
        disk_drop_cache(file);
    }
}

void disk_copy(const disk *from, disk *to, const char *folder)
{
    for (size_t i = 0; i < to->files.count; i++)
        disk_delete(to->files.items[i]);
    for (size_t i = 0; i < from->files.count; i++) {
        const disk_file *source = from->files.items[i];
        char *path = text_format("%s%s", folder, strrchr(source->path, '/'));
        disk_file *copy = disk_find(to, path);
        free(path);
        copy->exists = source->exists;
        replace(&copy->cached, &source->durable);
        replace(&copy->durable, &source->durable);
    }
}

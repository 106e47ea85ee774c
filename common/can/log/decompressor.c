#include "common/can/log/decompressor.h"

#include "common/base/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { MAGIC_SIZE = 4, GZIP_ONLY = 16 };

typedef enum { PACKING_UNKNOWN, PACKING_NONE, PACKING_GZIP, PACKING_ZSTD } packing;

struct decompressor {
    int descriptor;
    uint64_t position;
    bool at_end;
    packing packing;
    bool within_stream; /* the packed data may not end here */
    z_stream gzip;
    ZSTD_DStream *zstd;
    size_t start, end;
    uint8_t packed[1 << 15];
};

decompressor *decompressor_new(int descriptor)
{
    decompressor *self = memory_new(1, sizeof *self);
    self->descriptor = descriptor;
    return self;
}

void decompressor_free(decompressor *self)
{
    if (self->packing == PACKING_GZIP)
        inflateEnd(&self->gzip);
    ZSTD_freeDStream(self->zstd);
    close(self->descriptor);
    free(self);
}

static bool read_more(decompressor *self, error *err)
{
    if (self->start == self->end)
        self->start = self->end = 0;
    ssize_t size = TEMP_FAILURE_RETRY(
        read(self->descriptor, self->packed + self->end, sizeof self->packed - self->end));
    if (size < 0)
        return error_errno(err, "cannot read");
    self->at_end = size == 0;
    self->end += (size_t)size;
    self->position += (size_t)size;
    return true;
}

static bool find_packing(decompressor *self, error *err)
{
    while (self->end < MAGIC_SIZE && !self->at_end)
        if (!read_more(self, err))
            return false;
    self->packing = PACKING_NONE;
    if (memcmp(self->packed, "\x1F\x8B", 2) == 0) {
        self->packing = PACKING_GZIP;
        return inflateInit2(&self->gzip, MAX_WBITS + GZIP_ONLY) == Z_OK ||
               error_set(err, "out of memory");
    }
    /* The second is a skippable frame, which pzstd starts with. */
    if (!memcmp(self->packed, "\x28\xB5\x2F\xFD", 4) || !memcmp(self->packed, "P*M\x18", 4)) {
        self->packing = PACKING_ZSTD;
        return (self->zstd = ZSTD_createDStream()) || error_set(err, "out of memory");
    }
    return true;
}

static bool unpack_gzip(decompressor *self, uint8_t *data, size_t capacity, size_t *size,
                        error *err)
{
    z_stream *stream = &self->gzip;
    stream->next_in = self->packed + self->start;
    stream->avail_in = (uInt)(self->end - self->start);
    stream->next_out = data;
    stream->avail_out = (uInt)capacity;
    int status = inflate(stream, Z_NO_FLUSH);
    self->start = self->end - stream->avail_in;
    *size = capacity - stream->avail_out;
    self->within_stream = status != Z_STREAM_END;
    if (status == Z_STREAM_END) /* another may follow */
        status = inflateReset(stream);
    return status == Z_OK || status == Z_BUF_ERROR ||
           error_set(err, "the gzip data is damaged: %s", stream->msg ? stream->msg : "no cause");
}

static bool unpack_zstd(decompressor *self, uint8_t *data, size_t capacity, size_t *size,
                        error *err)
{
    ZSTD_inBuffer in = {self->packed, self->end, self->start};
    ZSTD_outBuffer out = {data, capacity, 0};
    size_t status = ZSTD_decompressStream(self->zstd, &out, &in);
    self->start = in.pos;
    *size = out.pos;
    self->within_stream = status != 0;
    return !ZSTD_isError(status) ||
           error_set(err, "cannot unpack the zstd data: %s", ZSTD_getErrorName(status));
}

static bool unpack(decompressor *self, uint8_t *data, size_t capacity, size_t *size, error *err)
{
    if (self->packing == PACKING_GZIP)
        return unpack_gzip(self, data, capacity, size, err);
    if (self->packing == PACKING_ZSTD)
        return unpack_zstd(self, data, capacity, size, err);
    *size = MIN(capacity, self->end - self->start);
    memcpy(data, self->packed + self->start, *size);
    self->start += *size;
    return true;
}

bool decompressor_read(decompressor *self, uint8_t *data, size_t capacity, size_t *size, error *err)
{
    *size = 0;
    if (self->packing == PACKING_UNKNOWN && !find_packing(self, err))
        return false;
    for (;;) {
        if ((self->start < self->end || self->within_stream) &&
            !unpack(self, data, capacity, size, err))
            return false;
        if (*size)
            return true;
        if (self->start < self->end)
            continue;
        if (self->at_end)
            return !self->within_stream || error_set(err, "the packed data is cut off");
        if (!read_more(self, err))
            return false;
    }
}

uint64_t decompressor_position(const decompressor *self)
{
    return self->position - (self->end - self->start);
}

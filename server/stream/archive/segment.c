/* A byte of version (1) and the directory's size in 4 bytes, little-endian. Then the directory, as
 * varints: the count of columns, the size of each, and to its end for each chunk the fields of
 * `chunk` in their order. Then the columns.
 */
#include "server/stream/archive/segment.h"

#include "common/codec/column.h"
#include "server/stream/value.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum { SEGMENT_VERSION = 1, HEADER_SIZE = 5, SHARING_REACH = 1024, MAX_DECIMALS = 9 };

typedef struct {
    uint64_t signal;
    uint64_t sender; /* exclusive-or SENDER_NONE, so that the usual one takes a byte */
    uint64_t rows;
    uint64_t times, raws, qualities; /* columns. An invalid row repeats the raw before it */
    uint64_t scale; /* 0, or a power of ten: the raws are doubles, and stored times this */
} chunk;

enum { CHUNK_FIELDS = sizeof(chunk) / sizeof(uint64_t) };

typedef struct {
    ARRAY(column_place) columns;
    buffer coded, chunks;
    uint64_t *numbers, *last_times;
    chunk last;
} segment_writer;

static uint64_t unscale(uint64_t stored, uint64_t scale)
{
    return double_bits((double)(int64_t)stored / (double)scale);
}

static bool scales_exactly(uint64_t bits, uint64_t scale, uint64_t *stored)
{
    double scaled = double_of_bits(bits) * (double)scale;
    *stored = fabs(scaled) < 0x1p53 ? (uint64_t)llround(scaled) : 0;
    return unscale(*stored, scale) == bits;
}

/* Doubles that were typed as decimals code far better as integers. Gives the scale, or 0. */
static uint64_t scale_decimals(uint64_t *raws, size_t count)
{
    uint64_t scale = 1, stored;
    for (int decimals = 0; decimals <= MAX_DECIMALS; decimals++, scale *= 10) {
        size_t exact = 0;
        while (exact < count && scales_exactly(raws[exact], scale, &stored))
            exact++;
        if (exact < count)
            continue;
        for (size_t i = 0; i < count; i++)
            scales_exactly(raws[i], scale, &raws[i]);
        return scale;
    }
    return 0;
}

static uint64_t add_column(segment_writer *self, size_t rows)
{
    column_place added = {.offset = self->coded.size};
    column_encode(self->numbers, rows, &self->coded);
    added.size = self->coded.size - added.offset;
    for (size_t back = 1; back <= MIN(self->columns.count, SHARING_REACH); back++) {
        column_place other = self->columns.items[self->columns.count - back];
        if (other.size == added.size && memcmp(self->coded.data + other.offset,
                                               self->coded.data + added.offset, added.size) == 0) {
            buffer_truncate(&self->coded, added.offset);
            return self->columns.count - back;
        }
    }
    array_push(&self->columns, added);
    return self->columns.count - 1;
}

static uint64_t add_times(segment_writer *self, const sample *track, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        self->numbers[i] = (uint64_t)track[i].time_us;
    size_t size = rows * sizeof *self->numbers;
    if (rows == self->last.rows && memcmp(self->numbers, self->last_times, size) == 0)
        return self->last.times;
    memcpy(self->last_times, self->numbers, size);
    return add_column(self, rows);
}

static void add_chunk(segment_writer *self, const sample *track, size_t rows, signal_type type)
{
    chunk added = {track->signal, track->sender ^ (unsigned)SENDER_NONE, rows};
    added.times = add_times(self, track, rows);
    for (size_t i = 0; i < rows; i++)
        self->numbers[i] =
            i > 0 && track[i].quality == QUALITY_INVALID ? self->numbers[i - 1] : track[i].raw;
    added.scale = type == SIGNAL_FLOAT64 ? scale_decimals(self->numbers, rows) : 0;
    added.raws = add_column(self, rows);
    for (size_t i = 0; i < rows; i++)
        self->numbers[i] = track[i].quality;
    added.qualities = add_column(self, rows);
    uint64_t fields[CHUNK_FIELDS];
    memcpy(fields, &added, sizeof fields);
    for (size_t i = 0; i < CHUNK_FIELDS; i++)
        buffer_append_varint(&self->chunks, fields[i]);
    self->last = added;
}

/* One pass of a counting sort. */
static sample *grouped(const sample *samples, size_t count, size_t key_count, bool by_sender)
{
    size_t *starts = memory_new(key_count + 1, sizeof *starts);
    sample *sorted = memory_resize(NULL, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        starts[(by_sender ? samples[i].sender : samples[i].signal) + 1]++;
    for (size_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    for (size_t i = 0; i < count; i++)
        sorted[starts[by_sender ? samples[i].sender : samples[i].signal]++] = samples[i];
    free(starts);
    return sorted;
}

static bool has_several_senders(const sample *samples, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (samples[i].sender != samples[0].sender)
            return true;
    return false;
}

static void join_parts(const segment_writer *self, buffer *content)
{
    buffer_clear(content);
    buffer_extend(content, HEADER_SIZE)[0] = SEGMENT_VERSION;
    buffer_append_varint(content, self->columns.count);
    for (size_t i = 0; i < self->columns.count; i++)
        buffer_append_varint(content, self->columns.items[i].size);
    buffer_append(content, self->chunks.data, self->chunks.size);
    uint32_t directory_size = htole32((uint32_t)(content->size - HEADER_SIZE));
    memcpy(content->data + 1, &directory_size, sizeof directory_size);
    buffer_append(content, self->coded.data, self->coded.size);
}

void segment_encode(const sample *samples, size_t count, const signal_list *signals,
                    buffer *content)
{
    sample *tracks = grouped(samples, count, signals->count, false);
    if (has_several_senders(samples, count)) {
        sample *by_signal = tracks;
        tracks = grouped(by_signal, count, SENDER_NONE + 1, true);
        free(by_signal);
    }
    size_t most_rows = MIN(count, COLUMN_MAX_ROWS);
    segment_writer writer = {.numbers = memory_resize(NULL, most_rows, sizeof(uint64_t)),
                             .last_times = memory_resize(NULL, most_rows, sizeof(uint64_t))};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && end - first < most_rows &&
               tracks[end].signal == tracks[first].signal &&
               tracks[end].sender == tracks[first].sender)
            end++;
        add_chunk(&writer, tracks + first, end - first, signals->items[tracks[first].signal].type);
    }
    join_parts(&writer, content);
    free(tracks);
    free(writer.numbers);
    free(writer.last_times);
    free(writer.columns.items);
    buffer_free(&writer.coded);
    buffer_free(&writer.chunks);
}

void segment_reader_free(segment_reader *self)
{
    buffer_free(&self->directory);
    buffer_free(&self->coded);
    free(self->columns.items);
    free(self->times.items);
    free(self->raws.items);
    free(self->qualities.items);
}

/* One segment being read. */
typedef struct {
    segment_reader *reader;
    history *store;
    int64_t id;
    chunk last; /* whose times and qualities are still decoded */
} reading_segment;

static bool read_directory(reading_segment *self, bytes *chunks)
{
    segment_reader *reader = self->reader;
    uint32_t size;
    if (!history_read_segment(self->store, self->id, 0, HEADER_SIZE, &reader->directory) ||
        reader->directory.data[0] != SEGMENT_VERSION)
        return false;
    memcpy(&size, reader->directory.data + 1, sizeof size);
    if (!history_read_segment(self->store, self->id, HEADER_SIZE, le32toh(size),
                              &reader->directory))
        return false;
    *chunks = buffer_bytes(&reader->directory);
    reader->columns.count = 0;
    uint64_t count, column_size;
    if (!bytes_take_varint(chunks, &count))
        return false;
    for (size_t offset = HEADER_SIZE + reader->directory.size; count > 0;
         count--, offset += column_size) {
        if (!bytes_take_varint(chunks, &column_size))
            return false;
        array_push(&reader->columns, (column_place){offset, column_size});
    }
    return true;
}

static bool read_column(reading_segment *self, uint64_t column, uint64_t *numbers, size_t rows)
{
    segment_reader *reader = self->reader;
    return column < reader->columns.count &&
           history_read_segment(self->store, self->id, reader->columns.items[column].offset,
                                reader->columns.items[column].size, &reader->coded) &&
           column_decode(buffer_bytes(&reader->coded), numbers, rows);
}

static bool read_columns(reading_segment *self, const chunk *next)
{
    segment_reader *reader = self->reader;
    array_reserve(&reader->times, next->rows);
    array_reserve(&reader->raws, next->rows);
    array_reserve(&reader->qualities, next->rows);
    bool is_alike = next->rows == self->last.rows;
    return ((is_alike && next->times == self->last.times) ||
            read_column(self, next->times, reader->times.items, next->rows)) &&
           ((is_alike && next->qualities == self->last.qualities) ||
            read_column(self, next->qualities, reader->qualities.items, next->rows)) &&
           read_column(self, next->raws, reader->raws.items, next->rows);
}

static bool read_chunk(reading_segment *self, const chunk *next, uint32_t signal,
                       sample_list *samples)
{
    if (!read_columns(self, next))
        return false;
    self->last = *next;
    const uint64_t *times = self->reader->times.items, *raws = self->reader->raws.items,
                   *qualities = self->reader->qualities.items;
    array_reserve(samples, samples->count + next->rows);
    sample *rows = samples->items + samples->count;
    uint16_t sender = (uint16_t)(next->sender ^ SENDER_NONE);
    for (size_t i = 0; i < next->rows; i++) {
        if (qualities[i] > QUALITY_INVALID)
            return false;
        uint64_t raw = next->scale ? unscale(raws[i], next->scale) : raws[i];
        rows[i] = (sample){(int64_t)times[i], qualities[i] == QUALITY_INVALID ? 0 : raw, signal,
                           sender, (uint8_t)qualities[i]};
    }
    samples->count += next->rows;
    return true;
}

static bool take_chunk(bytes *chunks, size_t signal_count, chunk *next)
{
    uint64_t fields[CHUNK_FIELDS];
    for (size_t i = 0; i < CHUNK_FIELDS; i++)
        if (!bytes_take_varint(chunks, &fields[i]))
            return false;
    memcpy(next, fields, sizeof fields);
    return next->signal < signal_count && (next->sender ^ SENDER_NONE) <= SENDER_NONE &&
           next->rows >= 1 && next->rows <= COLUMN_MAX_ROWS;
}

void segment_read(segment_reader *self, history *store, const segment_info *segment,
                  size_t signal_count, const uint32_t *renumbered, sample_list *samples)
{
    reading_segment reading = {self, store, segment->id};
    bytes chunks;
    bool is_sound = read_directory(&reading, &chunks);
    while (is_sound && chunks.size > 0) {
        chunk next;
        is_sound = take_chunk(&chunks, signal_count, &next);
        if (!is_sound)
            break;
        uint32_t signal = renumbered ? renumbered[next.signal] : (uint32_t)next.signal;
        is_sound = signal == SIGNAL_UNWANTED || read_chunk(&reading, &next, signal, samples);
    }
    if (!is_sound)
        history_report_damage(store, "a segment");
}

/* Reads a candump log on standard input, and prints how many bytes of records its capture takes.
 * It flushes every 2 s of the log, as the agent does, and checks that every frame decodes again. */
#include "common/base/log.h"
#include "common/can/candump.h"
#include "common/record/chain_reader.h"
#include "common/record/chain_writer.h"
#include "common/record/limits.h"

#include <stdio.h>
#include <string.h>

#define FLUSH_US (2 * SECOND_US)

typedef struct {
    frame_list written, read;
    chain_reader *reader;
    size_t size;
} capture;

static void take_record(void *context, const written_record *written)
{
    capture *self = context;
    self->size += written->encoded.size;
    Wire__Record *record = wire__record__unpack(NULL, written->encoded.size, written->encoded.data);
    error err = {"a record does not parse"};
    if (record && record->back == 0) {
        chain_reader_free(self->reader);
        self->reader = chain_reader_new(record, NULL, &err);
    }
    if (!record || !self->reader || !chain_read_frames(self->reader, record, &self->read, &err)) {
        log_error("%s", err.text);
        exit(EXIT_FAILED);
    }
    wire__record__free_unpacked(record, NULL);
}

static bool all_came_back(const capture *self)
{
    char put[CANDUMP_LINE_SIZE], got[CANDUMP_LINE_SIZE];
    bool same = self->read.count == self->written.count;
    for (size_t i = 0; same && i < self->read.count; i++) {
        candump_format(&self->written.items[i], put);
        candump_format(&self->read.items[i], got);
        same = strcmp(put, got) == 0;
    }
    return same;
}

int main(void)
{
    static capture result;
    record_sink sink = {take_record, &result};
    chain_writer *writer = chain_writer_new(&(chain_settings){WIRE__LANE__RAW});
    uint64_t next_number = 1;
    int64_t flush = 0;
    for (char line[CANDUMP_LINE_SIZE]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        bus_frame frame;
        error err;
        if (candump_parse(line, &frame, &err) != CANDUMP_FILE_FRAME) {
            log_error("not a frame: %s", line);
            return EXIT_FAILED;
        }
        if (frame.time_us / FLUSH_US != flush)
            chain_flush_frames(writer, &next_number, sink);
        flush = frame.time_us / FLUSH_US;
        chain_write_frame(writer, &frame, &next_number, sink);
        array_push(&result.written, frame);
    }
    chain_flush_frames(writer, &next_number, sink);
    printf("%zu\n", result.size);
    return all_came_back(&result) ? EXIT_DONE : EXIT_FAILED;
}

#include "tools/sim/output.h"

#include "common/signal/text.h"

#include <string.h>

bool sim_output_open(sim_output *self, error *err)
{
    if (!self->path)
        return true;
    self->file = strcmp(self->path, "-") == 0 ? stdout : fopen(self->path, "we");
    return self->file || error_errno(err, "cannot write %s", self->path);
}

bool sim_output_close(sim_output *self, error *err)
{
    FILE *file = self->file;
    if (!file)
        return true;
    self->file = NULL;
    bool written = !ferror(file);
    written = (file == stdout ? fflush(file) : fclose(file)) == 0 && written;
    return written || error_errno(err, "cannot write %s", self->path);
}

void sim_output_truth(sim_output *self, int64_t time_us, const char *name, const signal_def *signal,
                      uint64_t raw)
{
    char time[TIME_TEXT_SIZE], value[NUMBER_TEXT_SIZE];
    format_time(time_us, time);
    format_signal_value(signal, raw, value);
    fprintf(self->file, "%s,%s,%s\n", time, name, value);
}

#include "tools/sim/drive_files.h"

#include "common/can/candump.h"
#include "common/cli/progress.h"
#include "tools/sim/bus.h"
#include "tools/sim/output.h"

#include <inttypes.h>

static void write_frame(FILE *log, const bus_frame *frame)
{
    char line[CANDUMP_LINE_SIZE];
    fwrite(line, 1, candump_format(frame, line), log);
}

static void write_values(sim_output *truth, const sim_frame *frame)
{
    for (size_t i = 0; i < frame->value_count; i++) {
        const sim_field_value *value = &frame->values[i];
        char name[64];
        snprintf(name, sizeof name, "%s.%s", frame->message, value->name);
        sim_output_truth(truth, frame->frame.time_us, name, value->signal, value->raw);
    }
}

static bool has_failed(const sim_output *output)
{
    return output->file && ferror(output->file);
}

static void write_drive(const drive_files *files, sim_output *log, sim_output *truth)
{
    if (truth->file)
        fputs("time,signal,value\n", truth->file);
    progress line = {0};
    sim_bus bus = sim_bus_start(files->seed, files->start_us);
    sim_incidents_start(&bus.vehicle, files->incidents, 0);
    while (bus.vehicle.elapsed_us < files->duration_us && !has_failed(log) && !has_failed(truth)) {
        sim_frame frames[SIM_MESSAGE_COUNT];
        size_t count = sim_bus_tick(&bus, frames);
        for (size_t i = 0; i < count && log->file; i++)
            write_frame(log->file, &frames[i].frame);
        for (size_t i = 0; i < count && truth->file; i++)
            write_values(truth, &frames[i]);
        if (progress_due(&line))
            progress_show(&line, "%" PRId64 "%%",
                          100 * bus.vehicle.elapsed_us / files->duration_us);
    }
    progress_clear(&line);
}

static void write_dbc(FILE *file)
{
    buffer text = {0};
    sim_bus_append_dbc(&text);
    fputs(buffer_text(&text), file);
    buffer_free(&text);
}

bool drive_files_write(const drive_files *files, error *err)
{
    sim_output log = {files->log}, dbc = {files->dbc}, truth = {files->truth};
    bool done =
        sim_output_open(&log, err) && sim_output_open(&dbc, err) && sim_output_open(&truth, err);
    if (done && dbc.file)
        write_dbc(dbc.file);
    if (done && (log.file || truth.file))
        write_drive(files, &log, &truth);
    done &= sim_output_close(&log, err);
    done &= sim_output_close(&dbc, err);
    done &= sim_output_close(&truth, err);
    return done;
}

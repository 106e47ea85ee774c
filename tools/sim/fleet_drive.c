#include "tools/sim/fleet_drive.h"

#include "common/base/log.h"
#include "tools/sim/model/signals.h"
#include "tools/sim/output.h"

#include <inttypes.h>

static volatile sig_atomic_t stop_requested;

static void request_stop(int signal_number)
{
    stop_requested = signal_number;
}

/* A second signal ends the process at once. */
static void stop_on_signals(void)
{
    struct sigaction action = {.sa_handler = request_stop,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

typedef struct {
    sim_output output;
    const credentials *vehicles;
} truth_file;

static void write_truth(void *context, uint32_t vehicle, const sample *samples, size_t count)
{
    truth_file *truth = context;
    for (const sample *taken = samples; taken < samples + count; taken++) {
        const signal_def *signal = &SIM_SIGNALS[taken->signal];
        fprintf(truth->output.file, "%s,", truth->vehicles[vehicle].name);
        sim_output_truth(&truth->output, taken->time_us, signal->name, signal, taken->raw);
    }
    if (ferror(truth->output.file))
        stop_requested = 1;
}

static void log_summary(uint32_t vehicle_count, const fleet_summary *summary)
{
    const ports_counts *network = &summary->network;
    log_info("%" PRIu32 " vehicle%s, %.1f s: %" PRIu64 " of %" PRIu64 " samples are durable",
             vehicle_count, vehicle_count == 1 ? "" : "s", (double)summary->took_us / SECOND_US,
             summary->data.durable_samples, summary->data.samples);
    log_info("records: %" PRIu64 ", sent again: %" PRIu64 ", datagrams: %" PRIu64
             ", handshakes: %" PRIu64,
             summary->data.records, summary->records_resent, network->datagrams_sent,
             summary->handshakes);
    log_info("IP bytes: %" PRIu64 " up, %" PRIu64 " down, %.2f a sample", network->bytes_sent,
             network->bytes_received,
             (double)(network->bytes_sent + network->bytes_received) /
                 (double)MAX(summary->data.samples, 1));
    if (summary->overtaken)
        log_info("datagrams out of order: %" PRIu64, summary->overtaken);
    if (network->datagrams_refused)
        log_warning("this machine refused to send %" PRIu64 " datagrams",
                    network->datagrams_refused);
}

bool fleet_drive(fleet_settings settings, const char *truth_path, error *err)
{
    truth_file truth = {{truth_path}, settings.vehicles};
    catalog *signals = gateway_catalog_new(err);
    bool done = signals && sim_output_open(&truth.output, err);
    if (truth.output.file) {
        fputs("vehicle,time,signal,value\n", truth.output.file);
        settings.plan.witness = write_truth;
        settings.plan.context = &truth;
    }
    if (done) {
        settings.plan.catalog = signals;
        settings.stop = &stop_requested;
        stop_on_signals();
        fleet_summary summary;
        done = fleet_run(&settings, &summary, err);
        if (summary.data.samples > 0)
            log_summary(settings.vehicle_count, &summary);
    }
    done &= sim_output_close(&truth.output, err);
    catalog_free(signals);
    return done;
}

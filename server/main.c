#include "common/base/log.h"
#include "common/cli/options.h"
#include "common/version.h"
#include "server/api/http.h"
#include "server/apps/fences/fences.h"
#include "server/apps/tracking.h"
#include "server/config.h"
#include "server/data_folder.h"
#include "server/demand/board.h"
#include "server/fence/book.h"
#include "server/fleet/dispatcher.h"
#include "server/learning/learners.h"
#include "server/monitor/monitor.h"
#include "server/people/withholding.h"
#include "server/query/book.h"
#include "server/sink/sinks.h"
#include "server/tracking/fleet_table.h"
#include "server/tracking/name_index.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

typedef struct {
    services parts;
    app_meter meter;
    dispatcher *dispatcher;
    http_server *http;
} server;

static bool override(server_config *config, const char *key, const char *value, const char *flag,
                     error *err)
{
    return !value || server_config_set(config, key, value, err) || error_prefix(err, "%s", flag);
}

static bool read_settings(int argc, char **argv, server_config *config, error *err)
{
    word_list files = {0};
    const char *data = NULL, *coap = NULL, *http = NULL, *public_address = NULL;
    const command_spec spec = {
        "caravan-server",
        "[OPTION]...",
        "Receives vehicles' data over DTLS, stores it, and serves it over HTTP.\n"
        "A first start writes a token to DIR/admin.token. SIGTERM or Ctrl-C stops it.",
        (const option_spec[]){
            {"config", "FILE", "an INI file; later ones override earlier ones", .list = &files},
            {"data", "DIR", "where all is stored (caravan-data)", .text = &data},
            {"coap", "ADDR:PORT", "where vehicles connect, over UDP ([::]:5684)", .text = &coap},
            {"http", "ADDR:PORT", "the API and console (127.0.0.1:8080)", .text = &http},
            {"public-address", "HOST", "how vehicles reach the server", .text = &public_address},
            {0}},
    };
    options_parse(&spec, argc, argv);
    bool ok = true;
    for (size_t i = 0; ok && i < files.count; i++)
        ok = server_config_read(config, files.items[i], err);
    free(files.items);
    return ok && override(config, "data", data, "--data", err) &&
           override(config, "coap", coap, "--coap", err) &&
           override(config, "http", http, "--http", err) &&
           override(config, "public_address", public_address, "--public-address", err);
}

/* Before the token is written, so that whoever has read it finds the port open. */
static bool claim(server *self, const server_config *config, error *err)
{
    if (!data_folder_claim(config->data_folder, err))
        return false;
    self->http = http_listen(&config->http, err);
    return self->http != NULL;
}

static bool open_storage(services *parts, const server_config *config, error *err)
{
    const char *folder = config->data_folder;
    parts->registry = registry_open(folder, err);
    if (!parts->registry || !data_folder_provide_token(folder, parts->registry, err))
        return false;
    parts->names = name_index_new(parts->registry);
    parts->fleet = fleet_table_new(config->silent_after_us);
    parts->fences = fence_book_open(parts->registry, err);
    parts->queries = parts->fences ? query_book_open(parts->registry, err) : NULL;
    parts->people = parts->queries ? directory_open(parts->registry, err) : NULL;
    parts->journal = parts->people ? journal_open(folder, err) : NULL;
    if (!parts->journal)
        return false;
    parts->apps.directory = directory_for_apps(parts->people);
    parts->demand = demand_board_open(folder, &config->demand, fence_book_shelf(parts->fences),
                                      parts->fleet, err);
    if (!parts->demand)
        return false;
    app_environment_share(&parts->apps, &ORDERS_APP, demand_board_news(parts->demand));
    app_environment_share(&parts->apps, &TRACKING_APP, parts->fleet);
    app_environment_share(&parts->apps, &FENCES_APP, fence_book_shelf(parts->fences));
    if (!(parts->learners = learners_start(folder, parts->journal, err)))
        return false;
    app_environment_share(&parts->apps, &LEARNING_APP, learners_feed(parts->learners));
    parts->stream = stream_start(folder, &config->stream, parts->journal, parts->queries,
                                 parts->registry, &parts->apps, err);
    if (!parts->stream)
        return false;
    parts->withholding =
        withholding_open(parts->people, parts->registry, parts->stream, parts->journal, err);
    return parts->withholding != NULL;
}

static bool open_ports(server *self, const server_config *config, error *err)
{
    services *parts = &self->parts;
    self->dispatcher = dispatcher_new(parts->registry, parts->stream, parts->queries);
    ingest_settings uplink = {.listen = config->coap,
                              .journal = parts->journal,
                              .fleet = dispatcher_hooks(self->dispatcher)};
    parts->ingest = ingest_start(&uplink, err);
    if (!parts->ingest)
        return false;
    dispatcher_start(self->dispatcher, parts->ingest);
    endpoint bound = ingest_address(parts->ingest);
    parts->public_url = server_public_url(config, &bound, &parts->public_url_is_guess);
    parts->console = &config->console;
    parts->sinks = sinks_start(config->data_folder, parts, err);
    parts->monitor = parts->sinks ? monitor_start(config->data_folder, parts, err) : NULL;
    if (!parts->monitor || !http_serve(self->http, &config->https, parts, err))
        return false;
    char *coap_url = url_of("coaps", bound.host, bound.port);
    char *http_url = url_of(*config->https.certificate ? "https" : "http", config->http.host,
                            http_port(self->http));
    log_info("version " CARAVAN_VERSION " is listening on %s and %s", coap_url, http_url);
    free(coap_url);
    free(http_url);
    return true;
}

static void stop(server *self)
{
    http_stop(self->http);
    monitor_stop(self->parts.monitor);
    sinks_stop(self->parts.sinks);
    dispatcher_stop(self->dispatcher);
    ingest_stop(self->parts.ingest);
    dispatcher_free(self->dispatcher);
    if (self->parts.stream)
        stream_stop(self->parts.stream);
    learners_stop(self->parts.learners);
    if (self->parts.journal)
        journal_close(self->parts.journal);
    query_book_close(self->parts.queries);
    name_index_free(self->parts.names);
    fleet_table_free(self->parts.fleet);
    demand_board_close(self->parts.demand);
    fence_book_close(self->parts.fences);
    withholding_close(self->parts.withholding);
    directory_close(self->parts.people);
    registry_close(self->parts.registry);
    free((char *)self->parts.public_url);
}

/* Before any thread starts, so that they all leave these signals to sigwait. */
static sigset_t block_stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static void prepare_process(void)
{
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past a file size limit then fails, as on a full disk */
    struct rlimit files;      /* the usual 1,024 are too few for every connection to read history */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

int main(int argc, char **argv)
{
    log_set_program("caravan-server");
    server_config config = server_config_defaults();
    error err;
    if (!read_settings(argc, argv, &config, &err)) {
        log_error("%s", err.text);
        return EXIT_USAGE;
    }
    prepare_process();
    sigset_t stop_signals = block_stop_signals();

    server self = {.parts.started_us = clock_utc_us(), .meter.clock_us = clock_boot_us};
    self.parts.apps.meter = &self.meter;
    bool ok = claim(&self, &config, &err) && open_storage(&self.parts, &config, &err) &&
              open_ports(&self, &config, &err);
    if (ok) {
        sigwait(&stop_signals, &(int){0});
        log_info("stopping");
    } else {
        log_error("%s", err.text);
    }
    stop(&self);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

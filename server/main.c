#include "common/base/log.h"
#include "common/cli/options.h"
#include "common/version.h"
#include "server/api/http.h"
#include "server/apps/fences/fences.h"
#include "server/apps/tracking.h"
#include "server/backup/key_export.h"
#include "server/cluster/cluster.h"
#include "server/config.h"
#include "server/data_folder.h"
#include "server/demand/board.h"
#include "server/fence/book.h"
#include "server/fleet/dispatcher.h"
#include "server/learning/learners.h"
#include "server/monitor/monitor.h"
#include "server/move/move.h"
#include "server/people/withholding.h"
#include "server/query/book.h"
#include "server/shared_tls.h"
#include "server/sink/office.h"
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
    restoration restored;
    key_export *keys;
} server;

static bool override(server_config *config, const char *key, const char *value, const char *flag,
                     error *err)
{
    return !value || server_config_set(config, key, value, err) || error_prefix(err, "%s", flag);
}

static bool read_settings(int argc, char **argv, server_config *config, bool *moves, error *err)
{
    word_list files = {0};
    const char *data = NULL, *coap = NULL, *http = NULL, *public_address = NULL, *role = NULL;
    const char *key_export_path = NULL;
    const command_spec spec = {
        "caravan-server",
        "[OPTION]...",
        "Receives vehicles' data over DTLS, stores it, and serves it over HTTP.\n"
        "A first start writes a token to DIR/admin.token. SIGTERM or Ctrl-C stops it.",
        (const option_spec[]){
            {"config", "FILE", "an INI file; later ones override earlier ones", .list = &files},
            {"data", "DIR", "where all is stored (caravan-data)", .text = &data},
            {"key-export", "FILE", "kept current, for a restore (DIR/keys.db)",
             .text = &key_export_path},
            {"coap", "ADDR:PORT", "where vehicles connect, over UDP ([::]:5684)", .text = &coap},
            {"http", "ADDR:PORT", "the API and console (127.0.0.1:8080)", .text = &http},
            {"public-address", "HOST", "how vehicles reach the server", .text = &public_address},
            {"role", "ROLE", "in a cluster: gateway, worker or both", .text = &role},
            {"move-to-cluster", NULL, "copy DIR into the config's empty cluster, and end",
             .flag = moves},
            {0}},
    };
    options_parse(&spec, argc, argv);
    bool ok = true;
    for (size_t i = 0; ok && i < files.count; i++)
        ok = server_config_read(config, files.items[i], err);
    free(files.items);
    return ok && override(config, "data", data, "--data", err) &&
           override(config, "key_export", key_export_path, "--key-export", err) &&
           override(config, "coap", coap, "--coap", err) &&
           override(config, "http", http, "--http", err) &&
           override(config, "public_address", public_address, "--public-address", err) &&
           (!role || cluster_settings_set_role(&config->cluster, role, err) ||
            error_prefix(err, "--role")) &&
           (*moves || cluster_settings_check(&config->cluster, err));
}

/* Before the token is written, so that whoever has read it finds the port open. */
static bool claim(server *self, const server_config *config, error *err)
{
    const char *folder = config->data_folder;
    bool is_node = config->cluster.roles != 0;
    if (!data_folder_claim(folder, err) || !data_folder_note_cluster(folder, is_node, err) ||
        !restoration_read(folder, &self->restored, err) ||
        (!is_node && !(self->keys = key_export_start(folder, config->key_export, err))))
        return false;
    self->http = http_listen(&config->http, err);
    return self->http != NULL;
}

static const char *node_name(const server_config *config)
{
    return config->cluster.roles ? config->cluster.name : "";
}

static const char *location_of(const server_config *config)
{
    return config->cluster.roles ? config->cluster.postgresql : config->data_folder;
}

static bool open_register(services *parts, const server_config *config, error *err)
{
    if (config->cluster.roles && !(parts->cluster = cluster_open(&config->cluster, parts, err)))
        return false;
    parts->registry = registry_open(location_of(config), err);
    if (!parts->registry ||
        !data_folder_provide_token(config->data_folder, node_name(config), parts->registry, err))
        return false;
    parts->names = name_index_new(parts->registry);
    parts->fences = fence_book_open(parts->registry, err);
    parts->queries = parts->fences ? query_book_open(parts->registry, err) : NULL;
    parts->people = parts->queries ? directory_open(parts->registry, err) : NULL;
    return parts->people != NULL;
}

static bool open_applications(services *parts, const server_config *config, error *err)
{
    parts->fleet = fleet_table_new(config->silent_after_us);
    parts->demand = demand_board_open(location_of(config), &config->demand,
                                      fence_book_shelf(parts->fences), parts->fleet, err);
    parts->learners =
        parts->demand ? learners_start(location_of(config), parts->journal, err) : NULL;
    if (!parts->learners)
        return false;
    order_news *orders = demand_board_news(parts->demand);
    if (parts->cluster)
        demand_board_share(parts->demand, orders = cluster_order_news(parts->cluster));
    parts->apps.directory = directory_for_apps(parts->people);
    app_environment_share(&parts->apps, &ORDERS_APP, orders);
    app_environment_share(&parts->apps, &TRACKING_APP, fleet_table_taker(parts->fleet));
    app_environment_share(&parts->apps, &FENCES_APP, fence_book_shelf(parts->fences));
    app_environment_share(&parts->apps, &LEARNING_APP, learners_feed(parts->learners));
    return true;
}

static bool open_stream(services *parts, const server_config *config, error *err)
{
    parts->journal = parts->cluster ? cluster_open_journal(parts->cluster)
                                    : journal_open(config->data_folder, err);
    if (!parts->journal || !open_applications(parts, config, err))
        return false;
    stream_parts lent = {.location = location_of(config),
                         .folder = config->data_folder,
                         .settings = &config->stream,
                         .journal = parts->journal,
                         .queries = parts->queries,
                         .vehicles = parts->registry,
                         .apps = &parts->apps,
                         .peers = parts->cluster ? cluster_peers(parts->cluster) : NULL};
    if (!(parts->stream = stream_start(&lent, err)))
        return false;
    parts->withholding =
        withholding_open(parts->people, parts->registry, parts->stream, parts->journal, err);
    return parts->withholding != NULL;
}

static void retire_key(void *context, uint32_t vehicle)
{
    const services *parts = context;
    ingest_refresh(parts->ingest, vehicle);
    if (parts->cluster)
        cluster_post(parts->cluster, NEWS_ORDERS, vehicle);
}

static bool open_uplink(server *self, const server_config *config, error *err)
{
    services *parts = &self->parts;
    endpoint bound = config->coap;
    if (config->cluster.roles != NODE_WORKER) {
        self->dispatcher = dispatcher_new(parts->registry, parts->stream, parts->queries);
        ingest_settings uplink = {.listen = config->coap,
                                  .journal = parts->journal,
                                  .fleet = dispatcher_hooks(self->dispatcher)};
        uplink.fleet.has_other_gateways = parts->cluster != NULL;
        uplink.fleet.restored = self->restored;
        if (!(parts->ingest = ingest_start(&uplink, err)))
            return false;
        dispatcher_start(self->dispatcher, retire_key, parts);
        bound = ingest_address(parts->ingest);
    }
    parts->public_url = server_public_url(config, &bound, &parts->public_url_is_guess);
    parts->public_url_is_guess |= !parts->ingest && !*config->public_address.host;
    return true;
}

static void log_ports(const server *self, const server_config *config)
{
    endpoint bound = self->parts.ingest ? ingest_address(self->parts.ingest) : (endpoint){0};
    char *coap_url = url_of("coaps", bound.host, bound.port);
    char *http_url = url_of(*config->https.certificate ? "https" : "http", config->http.host,
                            http_port(self->http));
    if (self->parts.ingest)
        log_info("version " CARAVAN_VERSION " is listening on %s and %s", coap_url, http_url);
    else
        log_info("version " CARAVAN_VERSION " is listening on %s", http_url);
    free(coap_url);
    free(http_url);
}

static bool serve(server *self, const server_config *config, error *err)
{
    services *parts = &self->parts;
    parts->console = &config->console;
    parts->sinks = sink_office_new(location_of(config), parts);
    if (!(parts->cluster ? cluster_join(parts->cluster, err) : sink_office_open(parts->sinks, err)))
        return false;
    parts->monitor = monitor_start(config->data_folder, node_name(config), parts, err);
    if (!parts->monitor || !http_serve(self->http, &config->https, parts, err))
        return false;
    log_ports(self, config);
    return true;
}

static void stop(server *self)
{
    http_stop(self->http);
    monitor_stop(self->parts.monitor);
    cluster_leave(self->parts.cluster);
    sink_office_free(self->parts.sinks);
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
    key_export_stop(self->keys);
    cluster_close(self->parts.cluster);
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
    shared_tls_prepare();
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
    bool moves = false;
    if (!read_settings(argc, argv, &config, &moves, &err)) {
        log_error("%s", err.text);
        return EXIT_USAGE;
    }
    cluster_settings_provide_name(&config.cluster, config.http.port);
    prepare_process();
    if (moves) {
        if (move_to_cluster(config.data_folder, &config.cluster, &err))
            return EXIT_DONE;
        log_error("%s", err.text);
        return EXIT_FAILED;
    }
    sigset_t stop_signals = block_stop_signals();

    server self = {.parts.started_us = clock_utc_us(), .meter.clock_us = clock_boot_us};
    self.parts.apps.meter = &self.meter;
    bool ok = claim(&self, &config, &err) && open_register(&self.parts, &config, &err) &&
              open_stream(&self.parts, &config, &err) && open_uplink(&self, &config, &err) &&
              serve(&self, &config, &err);
    if (ok) {
        sigwait(&stop_signals, &(int){0});
        log_info("stopping");
    } else {
        log_error("%s", err.text);
    }
    stop(&self);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

/* Times the reading of one signal of vehicle 1 from a server's history, and from SQLite tables with
 * a row for each of the same samples. For bench_archive.py.
 *
 *     archive_read FOLDER SIGNAL [PEER_FILE]
 *
 * Prints a line for each: its name, the samples read, their sum, and the CPU seconds of its best
 * run.
 */
#include "common/base/log.h"
#include "common/sql/sqlite.h"
#include "server/stream/archive/scan.h"
#include "server/stream/value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { VEHICLE = 1, RUNS = 25 };

static const sql_format PEER_FORMAT = {
    .name = "peer",
    .version = 1,
    .schema =
        "CREATE TABLE indexed_rows(vehicle INTEGER, signal INTEGER, time INTEGER, value REAL);"
        "CREATE INDEX by_signal ON indexed_rows(vehicle, signal, time);"
        "CREATE TABLE clustered_rows(vehicle INTEGER, signal INTEGER, time INTEGER,"
        "  value REAL, PRIMARY KEY(vehicle, signal, time)) WITHOUT ROWID;",
};

typedef struct {
    history *store;
    shelf *catalogs;
    const char *signal;
    sql *peer;
    uint32_t peer_signal;
    const char *peer_query;
} stores;

typedef struct {
    size_t count;
    double sum;
} reading;

static error err;

static void insist(bool has_worked)
{
    if (!has_worked) {
        log_error("%s", err.text);
        exit(EXIT_FAILED);
    }
}

static scan *open_scan(const stores *from, size_t signal_count)
{
    return scan_open(
        from->store, from->catalogs,
        &(scan_query){VEHICLE, -END_OF_TIME_US, END_OF_TIME_US, {&from->signal, signal_count}});
}

static bool next_span(scan *samples, sample_span *span)
{
    scan_result result = scan_next(samples, SIZE_MAX, span, &err);
    insist(result != SCAN_FAILED);
    return result == SCAN_MORE;
}

static reading read_history(const stores *from)
{
    reading total = {0};
    scan *samples = open_scan(from, 1);
    for (sample_span span; next_span(samples, &span); total.count += span.count) {
        const selected_signal *signals = scan_signals(samples)->signals.items;
        for (size_t i = 0; i < span.count; i++)
            total.sum += sample_value(signals[span.items[i].signal].def, &span.items[i]);
    }
    scan_close(samples);
    return total;
}

static reading read_peer(const stores *from)
{
    reading total = {0};
    sql_row *row =
        sql_query(from->peer, from->peer_query, sql_int(VEHICLE), sql_int(from->peer_signal));
    for (; sql_next(from->peer, row); total.count++)
        total.sum += sql_column_int(row, 0) ? sql_column_real(row, 1) : 0;
    insist(sql_check(from->peer, &err));
    return total;
}

/* In order of time, as a server would insert them. */
static void fill_peer(stores *into)
{
    sql_begin(into->peer);
    scan *samples = open_scan(into, 0);
    for (sample_span span; next_span(samples, &span);) {
        for (const sample *next = span.items; next < span.items + span.count; next++) {
            const selected_signal *signal = &scan_signals(samples)->signals.items[next->signal];
            if (strcmp(signal->def->name, into->signal) == 0)
                into->peer_signal = signal->identity;
            sql_run(into->peer, "INSERT INTO indexed_rows VALUES(?, ?, ?, ?)", sql_int(VEHICLE),
                    sql_int(signal->identity), sql_int(next->time_us),
                    sql_real(sample_value(signal->def, next)));
        }
    }
    scan_close(samples);
    sql_run(into->peer,
            "INSERT INTO clustered_rows SELECT * FROM indexed_rows ORDER BY vehicle, signal, time");
    insist(sql_commit(into->peer, &err));
    sql_run(into->peer, "PRAGMA wal_checkpoint(TRUNCATE)");
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void report(const char *name, reading (*read)(const stores *), const stores *from)
{
    reading total = {0};
    double best_s = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double began_s = cpu_seconds();
        total = read(from);
        best_s = fmin(best_s, cpu_seconds() - began_s);
    }
    printf("%s %zu %.17g %.9f\n", name, total.count, total.sum, best_s);
}

#define PEER_QUERY(table)                                                                          \
    "SELECT time, value FROM " table " WHERE vehicle = ? AND signal = ? ORDER BY time"

int main(int argc, char **argv)
{
    insist(argc == 3 || argc == 4 || error_set(&err, "usage: FOLDER SIGNAL [PEER_FILE]"));
    stores all = {.signal = argv[2]};
    insist((all.store = history_open(argv[1], &err)));
    insist((all.catalogs = shelf_open(all.store, &err)));
    report("history", read_history, &all);
    if (argc == 4) {
        insist((all.peer = sql_open(argv[3], &PEER_FORMAT, NULL, &err)));
        fill_peer(&all);
        all.peer_query = PEER_QUERY("indexed_rows");
        report("indexed", read_peer, &all);
        all.peer_query = PEER_QUERY("clustered_rows");
        report("clustered", read_peer, &all);
        sql_close(all.peer);
    }
    shelf_close(all.catalogs);
    history_close(all.store);
    return EXIT_DONE;
}

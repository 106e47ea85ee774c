#include "common/base/log.h"
#include "common/signal/text.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/import/logs.h"
#include "tools/caravan/import/tables.h"
#include "tools/caravan/spelling_flags.h"

#include <string.h>

typedef struct {
    client server;
    decode_flags decoding;
    spelling_flags spelling;
    table_import tables;
    const char *start;
    bool replace;
} import_flags;

static bool holds_logs(const import_flags *flags, const file_list *files)
{
    const decode_flags *decoding = &flags->decoding;
    if (decoding->dbcs.count || decoding->obd || decoding->j1939 || decoding->nmea)
        return true;
    for (size_t i = 0; i < files->count && !flags->tables.options.maps.count; i++)
        if (is_can_log(files->items[i].path))
            return true;
    return false;
}

static int import_files(const command_spec *spec, import_flags *flags, const char *vehicle,
                        const file_list *files, const int64_t *start_us)
{
    table_import job = flags->tables;
    if (holds_logs(flags, files)) {
        if (job.options.maps.count || job.options.columns || job.only)
            return options_refuse(spec, "--map, --columns and --only are for CSV files, not logs");
        log_import logs = {&flags->server, vehicle,  &flags->decoding,
                           files,          start_us, flags->replace};
        return import_logs(&logs) ? EXIT_DONE : EXIT_FAILED;
    }
    if (start_us && files->count > 1)
        return options_refuse(spec, "--start places one CSV file; import each by itself");
    job.server = &flags->server;
    job.vehicle = vehicle;
    job.files = files;
    job.start_us = start_us;
    job.replace = flags->replace;
    job.options.encoding = flags->decoding.encoding;
    return import_tables(&job) ? EXIT_DONE : EXIT_FAILED;
}

static int run(const command_spec *spec, import_flags *flags, operand_list operands)
{
    error err;
    int64_t start_us;
    const word_list *maps = &flags->tables.options.maps;
    for (size_t i = 0; i < maps->count; i++) {
        const char *equals = strrchr(maps->items[i], '=');
        if (!equals || equals == maps->items[i] || !equals[1] || equals[1] == ':')
            return options_refuse(spec, "--map: expected COLUMN=SIGNAL, got \"%s\"",
                                  maps->items[i]);
    }
    if (!spelling_flags_apply(&flags->spelling, &flags->tables.options, &err))
        return options_refuse(spec, "%s", err.text);
    if (flags->start && !parse_time(flags->start, &start_us, &err))
        return options_refuse(spec, "--start: %s", err.text);
    if (operands.count == 1 && !flags->decoding.nmea)
        return options_refuse(spec, "name a log, a CSV file or a folder after the vehicle");
    if (operands.count == 1 && flags->start)
        return options_refuse(spec, "--start places CAN logs; an NMEA log has its own dates");

    file_list files = {0};
    bool is_listed = true;
    for (int i = 1; is_listed && i < operands.count; i++)
        is_listed = file_list_add(&files, operands.items[i], &err);
    if (is_listed && flags->decoding.nmea)
        is_listed = file_is_regular(flags->decoding.nmea, &err);
    int status = EXIT_FAILED;
    if (is_listed)
        status =
            import_files(spec, flags, operands.items[0], &files, flags->start ? &start_us : NULL);
    else
        log_error("%s", err.text);
    file_list_free(&files);
    return status;
}

int command_import(int argc, char **argv)
{
    import_flags flags = {0};
    table_options *csv = &flags.tables.options;
    const option_spec options[] = {
        {"map", "COLUMN=SIGNAL", "or SIGNAL:UNIT, time, vehicle, or - to leave it out",
         .list = &csv->maps},
        {"columns", "A,B,...", "the titles, for a CSV file without a header",
         .text = &csv->columns},
        {"only", "ID", "one vehicle's rows, from a file of many", .text = &flags.tables.only},
        {"enroll", NULL, "add the vehicles that {} names, if they are new",
         .flag = &flags.tables.enrols},
        SPELLING_OPTIONS(&flags.spelling),
        {"skip-bad-rows", NULL, "go on past rows that cannot be read",
         .flag = &csv->skips_bad_rows},
        DECODE_OPTIONS(&flags.decoding),
        {"start", "TIME", "of the first frame or row, for files without dates",
         .text = &flags.start},
        {"replace", NULL, "remove what these files gave before", .flag = &flags.replace},
        {0}};
    const command_spec spec = {
        "caravan import",
        "NAME [--map COLUMN=SIGNAL]... CSV_OR_FOLDER...\nNAME [--dbc FILE]... LOG_OR_FOLDER...",
        "Loads CSV files with a time column, or decodes CAN logs, into a vehicle's history.\n"
        "For a file of many vehicles, {} in NAME stands for each one's id; else for the file's "
        "name.\n"
        "It is safe to repeat: nothing is stored twice, and what was cut off is finished.",
        options,
        CLIENT_OPTIONS(&flags.server),
        .min_operands = 1,
        .max_operands = -1,
    };
    int status = run(&spec, &flags, options_parse(&spec, argc, argv));
    free(flags.decoding.dbcs.items);
    free(csv->maps.items);
    client_close(&flags.server);
    return status;
}

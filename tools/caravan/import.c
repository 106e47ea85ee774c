#include "common/base/log.h"
#include "common/signal/text.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/import/logs.h"

static int run(const command_spec *spec, log_import job, operand_list operands, const char *start)
{
    error err;
    int64_t start_us;
    if (start && !parse_time(start, &start_us, &err))
        return options_refuse(spec, "--start: %s", err.text);
    if (operands.count == 1 && !job.decoding->nmea)
        return options_refuse(spec, "name a log or a folder after the vehicle");
    if (operands.count == 1 && start)
        return options_refuse(spec, "--start places CAN logs; an NMEA log has its own dates");

    file_list files = {0};
    bool done = true;
    for (int i = 1; done && i < operands.count; i++)
        done = file_list_add(&files, operands.items[i], &err);
    if (done && job.decoding->nmea)
        done = file_is_regular(job.decoding->nmea, &err);
    job.vehicle = operands.items[0];
    job.logs = &files;
    job.start_us = start ? &start_us : NULL;
    if (done)
        done = import_logs(&job);
    else
        log_error("%s", err.text);
    file_list_free(&files);
    return done ? EXIT_DONE : EXIT_FAILED;
}

int command_import(int argc, char **argv)
{
    client server = {0};
    decode_flags decoding = {0};
    log_import job = {.server = &server, .decoding = &decoding};
    const char *start = NULL;
    const option_spec options[] = {
        DECODE_OPTIONS(&decoding),
        {"start", "TIME", "of the first frame, for logs without dates", .text = &start},
        {"replace", NULL, "remove what these files gave before", .flag = &job.replace},
        {0}};
    const command_spec spec = {
        "caravan import",
        "NAME [OPTION]... LOG_OR_FOLDER...",
        "Decodes recorded drives, as \"caravan decode\" does, into a vehicle's history.\n"
        "It is safe to repeat: nothing is stored twice, and what was cut off is finished.",
        options,
        CLIENT_OPTIONS(&server),
        .min_operands = 1,
        .max_operands = -1,
    };
    operand_list operands = options_parse(&spec, argc, argv);
    int status = run(&spec, job, operands, start);
    free(decoding.dbcs.items);
    client_close(&server);
    return status;
}

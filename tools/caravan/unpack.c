#include "common/base/log.h"
#include "common/cli/options.h"
#include "common/pack/unpacker.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/filter.h"

#include <unistd.h>

static void feed(void *context, bytes input)
{
    unpacker_feed(context, input);
}

static bool unpack(const char *path, error *err)
{
    filter_input input;
    if (!filter_open(path, &input, err))
        return false;
    unpacker *coder = unpacker_new(STANDARD_OUTPUT);
    bool done = filter_run(input, (byte_sink){feed, coder}, err) &&
                (unpacker_finish(coder, err) || error_prefix(err, "%s", input.name));
    unpacker_free(coder);
    return done;
}

int command_unpack(int argc, char **argv)
{
    const command_spec spec = {
        .command = "caravan unpack",
        .arguments = "[PACKED] > LOG",
        .about =
            "Restores what \"caravan pack\" wrote, from a file or standard input, to standard "
            "output.\n"
            "Of a damaged or cut file it gives every whole block, says what is lost, and exits 1.",
        .options = (option_spec[]){{0}},
        .max_operands = 1,
    };
    operand_list operands = options_parse(&spec, argc, argv);
    if (operands.count == 0 && isatty(STDIN_FILENO))
        return options_refuse(&spec, "name a packed file, or send one to standard input");
    error err;
    if (unpack(operands.count > 0 ? operands.items[0] : NULL, &err))
        return EXIT_DONE;
    log_error("%s", err.text);
    return EXIT_FAILED;
}

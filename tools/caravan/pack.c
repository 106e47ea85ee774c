#include "common/base/log.h"
#include "common/cli/options.h"
#include "common/config/quantity.h"
#include "common/pack/packer.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/filter.h"

#include <unistd.h>

static void feed(void *context, bytes input)
{
    packer_feed(context, input);
}

static int pack(const char *path, uint32_t block_lines)
{
    error err;
    filter_input input;
    if (!filter_open(path, &input, &err)) {
        log_error("%s", err.text);
        return EXIT_FAILED;
    }
    packer *coder = packer_new(block_lines, STANDARD_OUTPUT);
    bool whole = filter_run(input, (byte_sink){feed, coder}, &err);
    packer_finish(coder, whole);
    if (!whole)
        log_error("%s", err.text);
    else if (packer_text_percent(coder) >= 50)
        log_warning(
            "%s: %u%% of it is not candump's frames; that is kept exactly, but packs less well",
            input.name, packer_text_percent(coder));
    packer_free(coder);
    return whole ? EXIT_DONE : EXIT_FAILED;
}

int command_pack(int argc, char **argv)
{
    const char *block = NULL;
    const command_spec spec = {
        .command = "caravan pack",
        .arguments = "[OPTION]... [LOG] > PACKED",
        .about = "Compresses a candump log, or standard input, to standard output. Needs no DBC.\n"
                 "\"caravan unpack\" restores every byte, of lines that are not frames too.",
        .options =
            (option_spec[]){
                {"block-frames", "N",
                 "frames in a block, up to the default of 500000; damage costs a block",
                 .text = &block},
                {0},
            },
        .max_operands = 1,
    };
    operand_list operands = options_parse(&spec, argc, argv);
    int64_t block_lines = BLOCK_MAX_LINES;
    error err;
    if (block && !parse_integer(block, 1, BLOCK_MAX_LINES, &block_lines, &err))
        return options_refuse(&spec, "--block-frames: %s", err.text);
    if (isatty(STDOUT_FILENO))
        return options_refuse(&spec, "the output is not text: send it to a file or a pipe");
    return pack(operands.count > 0 ? operands.items[0] : NULL, (uint32_t)block_lines);
}

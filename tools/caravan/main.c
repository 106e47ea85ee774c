#include "common/base/log.h"
#include "common/config/suggest.h"
#include "common/version.h"
#include "tools/caravan/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} command;

#define COMMAND_ROW(name, summary) {#name, summary, command_##name},
static const command TABLE[] = {COMMANDS(COMMAND_ROW){0}};

static void print_help(FILE *out)
{
    fputs("Usage: caravan COMMAND [OPTION]...\n\nCommands:\n", out);
    for (const command *row = TABLE; row->name; row++)
        fprintf(out, "  %-10s %s\n", row->name, row->summary);
    fputs("\n\"caravan COMMAND --help\" tells more. The server is found through CARAVAN_URL and\n"
          "CARAVAN_TOKEN, or --url and --token.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    suggestion nearest = {.typed = argv[0]};
    for (const command *row = TABLE; row->name; row++) {
        if (strcmp(row->name, argv[0]) == 0)
            return row->run(argc, argv);
        suggestion_offer(&nearest, row->name);
    }
    log_error("unknown command \"%s\"; did you mean \"%s\"?", argv[0], nearest.best);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int status = EXIT_DONE;
    if (argc < 2) {
        print_help(stderr);
        status = EXIT_USAGE;
    } else if (strcmp(argv[1], "help") == 0 && argc > 2) {
        status = dispatch(2, (char *[]){argv[2], "--help", NULL});
    } else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_help(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        puts("caravan " CARAVAN_VERSION);
    } else {
        status = dispatch(argc - 1, argv + 1);
    }
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_DONE) {
        log_error("cannot write the output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    return status;
}

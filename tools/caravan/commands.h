/* The subcommands. Each takes its own name as argv[0], and gives the exit code. */
#pragma once

/* clang-format off */
#define COMMANDS(ROW) \
    ROW(sim, "drive simulated vehicles, into a server or a log") \
    /* end */
/* clang-format on */

#define DECLARE_COMMAND(name, summary) int command_##name(int argc, char **argv);
COMMANDS(DECLARE_COMMAND)

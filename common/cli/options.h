/* A command line, read from one table that also gives --help. */
#pragma once

#include "common/base/memory.h"

typedef ARRAY(const char *) word_list;

/* One of `flag`, `text` and `list` says where it goes. */
typedef struct {
    const char *name;        /* without its dashes */
    const char *placeholder; /* "FILE"; NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;
    word_list *list; /* may be given many times; the caller frees `items` */
} option_spec;

typedef struct {
    const char *command;   /* "caravan export" */
    const char *arguments; /* "NAME [OPTION]..."; a line for each form */
    const char *about;
    const option_spec *options;        /* ends with an empty row */
    const option_spec *shared_options; /* the same, for those of several commands; may be NULL */
    int min_operands, max_operands;    /* a maximum of -1 is none */
} command_spec;

typedef struct {
    char **items;
    int count;
} operand_list;

/* Reads `argv[1]` on. Exits after --help and --version, and on wrong usage. */
operand_list options_parse(const command_spec *spec, int argc, char **argv);

/* Says what is wrong and where to find help. Gives EXIT_USAGE. */
int options_refuse(const command_spec *spec, const char *format, ...) PRINTF_LIKE(2);

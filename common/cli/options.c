#include "common/cli/options.h"

#include "common/base/log.h"
#include "common/config/suggest.h"
#include "common/version.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_OPTIONS = 48, FIRST_CODE = 256 };

typedef struct {
    option_spec rows[MAX_OPTIONS];
    struct option parsed[MAX_OPTIONS + 1];
    int count;
} option_table;

static void add_rows(option_table *table, const option_spec *rows)
{
    for (; rows && rows->name && table->count < MAX_OPTIONS; rows++, table->count++) {
        table->rows[table->count] = *rows;
        table->parsed[table->count] =
            (struct option){rows->name, rows->placeholder ? required_argument : no_argument, NULL,
                            FIRST_CODE + table->count};
    }
}

static void print_help(const command_spec *spec, const option_table *table)
{
    const char *form = spec->arguments;
    for (const char *lead = "Usage:"; form; lead = "      ") {
        const char *end = strchrnul(form, '\n');
        printf("%s %s %.*s\n", lead, spec->command, (int)(end - form), form);
        form = *end ? end + 1 : NULL;
    }
    printf("\n%s\n\nOptions:\n", spec->about);
    for (int i = 0; i < table->count; i++) {
        const option_spec *row = &table->rows[i];
        int width = printf("  --%s %s", row->name, row->placeholder ? row->placeholder : "");
        printf("%*s%s\n", MAX(28 - width, 2), "", row->help);
    }
}

int options_refuse(const command_spec *spec, const char *format, ...)
{
    error problem;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    log_error("%s", problem.text);
    fprintf(stderr, "Try \"%s --help\".\n", spec->command);
    return EXIT_USAGE;
}

static int refuse_unknown(const command_spec *spec, const option_table *table, const char *word)
{
    suggestion nearest = {.typed = word + strspn(word, "-")};
    for (int i = 0; i < table->count; i++)
        suggestion_offer(&nearest, table->rows[i].name);
    return options_refuse(spec, "unknown option %s; did you mean --%s?", word, nearest.best);
}

/* Where a command has no operands, the words after a list's value are more of them. */
static void store(const command_spec *spec, const option_spec *row, int argc, char **argv)
{
    if (row->flag)
        *row->flag = true;
    else if (row->text)
        *row->text = optarg;
    else
        array_push(row->list, optarg);
    while (row->list && spec->max_operands == 0 && optind < argc && argv[optind][0] != '-')
        array_push(row->list, argv[optind++]);
}

operand_list options_parse(const command_spec *spec, int argc, char **argv)
{
    bool help = false, version = false;
    option_table table = {0};
    add_rows(&table, spec->options);
    add_rows(&table, spec->shared_options);
    add_rows(&table, (option_spec[]){{"help", NULL, "show this help", .flag = &help},
                                     {"version", NULL, "show the version", .flag = &version},
                                     {0}});
    optind = 0;
    for (int code = 0; (code = getopt_long(argc, argv, ":h", table.parsed, NULL)) != -1;) {
        if (code >= FIRST_CODE)
            store(spec, &table.rows[code - FIRST_CODE], argc, argv);
        else if (code == 'h')
            help = true;
        else if (code == ':')
            exit(options_refuse(spec, "%s needs a value", argv[optind - 1]));
        else if (optopt > 0 && optopt < FIRST_CODE)
            exit(options_refuse(spec, "unknown option -%c", optopt));
        else
            exit(refuse_unknown(spec, &table, argv[optind - 1]));
    }
    if (help)
        print_help(spec, &table);
    else if (version)
        printf("%.*s %s\n", (int)strcspn(spec->command, " "), spec->command, CARAVAN_VERSION);
    if (help || version)
        exit(EXIT_DONE);

    operand_list operands = {argv + optind, argc - optind};
    if (operands.count < spec->min_operands)
        exit(options_refuse(spec, "expected %s %.*s", spec->command,
                            (int)strcspn(spec->arguments, "\n"), spec->arguments));
    if (spec->max_operands >= 0 && operands.count > spec->max_operands)
        exit(options_refuse(spec, "unexpected \"%s\"", operands.items[spec->max_operands]));
    return operands;
}

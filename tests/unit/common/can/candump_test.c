#include "common/base/memory.h"
#include "common/can/candump.h"
#include "tests/support/unit.h"

TEST(every_spelling_gives_the_frame_of_the_file_format)
{
    static const char *const CASES[][2] = {
        {"(1.5) can0 1ab#20.03 T", "1AB#2003"},
        {"(1.500000999) can0 1AB#R3", "1AB#R3"},
        {"(1.5) can0 1AB#1122334455667788_C", "1AB#1122334455667788"},
        {"(1.5) can0 000001AB##7112233445566778899AABBCC", "000001AB##3112233445566778899AABBCC"},
        {"(1.5) can0 20000004#0008000000000000", "20000004#0008000000000000"},
        {" (001.500000)  can0  1AB   [0] ", "1AB#"},
        {" (1.5)  can0  1AB   [2]  41 42                     'AB'", "1AB#4142"},
        {" (1.5)  can0  1AB   [2]  00100000 00000011", "1AB#2003"},
        {" (1.5)  can0  1AB   [4]  04`03`02`01", "1AB#01020304"},
        {" (1.5)  can0  1AB   {C}  01 02 03 04 05 06 07 08", "1AB#0102030405060708"},
        {" (1.5)  can0  TX B -  1AB  [02]  20 03", "1AB##12003"},
        {" (1.5)  can0  1AB   [3]  remote request", "1AB#R3"},
        {" (1.5)  \033[31mcan0\033[0m  \033[31m1AB   [2]  20 03\033[0m", "1AB#2003"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        bus_frame frame;
        error err;
        char line[CANDUMP_LINE_SIZE];
        if (candump_parse(CASES[i][0], &frame, &err) == CANDUMP_BROKEN)
            fail_msg("%s: %s", CASES[i][0], err.text);
        line[candump_format(&frame, line) - 1] = '\0';
        assert_memory_equal(line, "(0000000001.500000) can0 ", 25);
        assert_string_equal(line + 25, CASES[i][1]);
    }
}

TEST(a_line_that_could_be_misread_is_broken)
{
    static const char *const LINES[] = {
        "(1.5) can0 1AB#200",
        "(1.5) can0 800#00",
        "(1.5) can0 1AB#112233445566778899",
        "(1.5) can0 1AB##",
        "(1.5) 1AB#00",
        " (1.5)  can0  1AB   [3]  20 03",
        "(2023-02-29 10:00:00) can0 1AB#00",
        " (1.5)  can0  1AB   [9]  00",
    };
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        bus_frame frame;
        error err;
        if (candump_parse(LINES[i], &frame, &err) != CANDUMP_BROKEN)
            fail_msg("\"%s\" was read", LINES[i]);
    }
}

RUN_TESTS(cmocka_unit_test(every_spelling_gives_the_frame_of_the_file_format),
          cmocka_unit_test(a_line_that_could_be_misread_is_broken))

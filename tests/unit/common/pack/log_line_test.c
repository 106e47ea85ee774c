#include "common/base/memory.h"
#include "common/pack/log_line.h"
#include "tests/support/unit.h"

TEST(every_spelling_of_a_frame_gives_the_same_frame)
{
    static const char *const LINES[] = {
        "(836.250000) can0 1AB#20C3\n",
        "(836.250000) can0 1AB#20C3",
        "(836.250000) can0 1AB#20C3\r\n",
        "(836.250000) can0 1ab#20c3\n",
        "(836.250000) can0 1AB#20C3 R\n",
        "(836.250000) can0 1AB##120C3\n",
        "(836.25) can0 1AB#20C3\n",
        "(0000000836.250000)   can0 1AB#20C3\n",
        " (836.250000)  can0  1AB   [2]  20 C3\n",
        " (836.250000)  can0       1AB  [02]  20 C3\n",
    };
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        log_line line;
        assert_true(log_line_parse(bytes_of_text(LINES[i]), &line));
        assert_int_equal(line.frame.time_us, 836250000);
        assert_string_equal(line.frame.interface, "can0");
        assert_int_equal(line.frame.id, 0x1AB);
        assert_int_equal(line.frame.length, 2);
        assert_memory_equal(line.frame.data, "\x20\xC3", 2);
    }
}

TEST(remote_error_untimed_and_nanosecond_lines_are_frames)
{
    static const char *const LINES[] = {
        "(1.000000) can0 123#R\n",
        "(1.000000) can0 123#R8\n",
        "(1.000000) can0 123#\n",
        "(1.000000) can0 123#1122334455667788_E\n",
        "(1.000000) can0 20000004#0000080000000000\n",
        "(1700000000.123456789) vcan10 18FEF100#00\n",
        "  can0  123   [1]  11\n",
    };
    log_line line;
    for (size_t i = 0; i < COUNT_OF(LINES); i++)
        assert_true(log_line_parse(bytes_of_text(LINES[i]), &line));
}

TEST(a_line_that_cannot_be_spelled_again_is_not_a_frame)
{
    static const char *const LINES[] = {
        "\n",
        "(1.000000) can0 1aB#00\n",
        "(1.000000) can0 12#00\n",
        "(1.000000)\tcan0\t123#00\n",
        "(1.0000000000) can0 123#00\n",
        "(99999999999999999999.000000) can0 123#00\n",
        "(1.000000) an-interface-name-too-long 123#00\n",
        " (1.000000)  can0  123   [3]  11 22\n",
    };
    log_line line;
    for (size_t i = 0; i < COUNT_OF(LINES); i++)
        assert_false(log_line_parse(bytes_of_text(LINES[i]), &line));
}

RUN_TESTS(cmocka_unit_test(every_spelling_of_a_frame_gives_the_same_frame),
          cmocka_unit_test(remote_error_untimed_and_nanosecond_lines_are_frames),
          cmocka_unit_test(a_line_that_cannot_be_spelled_again_is_not_a_frame))

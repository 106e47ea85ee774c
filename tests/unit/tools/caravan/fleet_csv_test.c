#include "tools/caravan/fleet_csv.h"

#include "common/base/buffer.h"
#include "tests/support/unit.h"

static const char CLEAN[] =
    "[{\"name\":\"van-1\",\"plate\":\"M\xC3\x9C 1\",\"groups\":[\"a\",\"b c\"]},"
    "{\"name\":\"007\"}]";

static void assert_reads_as_clean(const char *text, const char *encoding, size_t last_line)
{
    fleet_csv fleet;
    error err;
    if (!fleet_csv_read(scratch_file("fleet.csv", text), encoding, &fleet, &err))
        fail_msg("%s", err.text);
    char *read = json_dumps(fleet.vehicles, JSON_COMPACT);
    assert_string_equal(read, CLEAN);
    assert_int_equal(fleet.lines.items[1], last_line);
    free(read);
    fleet_csv_free(&fleet);
}

static void assert_refused(const char *text, const char *message)
{
    fleet_csv fleet;
    error err;
    assert_false(fleet_csv_read(scratch_file("fleet.csv", text), NULL, &fleet, &err));
    assert_contains(err.text, message);
    fleet_csv_free(&fleet);
}

TEST(reads_a_fleet_however_it_was_saved)
{
    assert_reads_as_clean("name,plate,groups\nvan-1,M\xC3\x9C 1,\"a, b c\"\n007,,", NULL, 3);
    assert_reads_as_clean("\xEF\xBB\xBFsep=;\r\nOur \"fleet;;\r\nVehicle;;\r\n\r\n"
                          "Group; License Plate ;Vehicle Name\r\n"
                          "a,b c;M\xC3\x9C 1; van-1 \r\n;;\r\n;;007\r\n",
                          NULL, 8);
    assert_reads_as_clean("```\rNAME\tPLATE\tGROUPS\rvan-1\tM\xDC 1\ta|b c\r007\t\r```\r", "cp1252",
                          4);
    assert_reads_as_clean("name,plate,groups,note\nvan-1,M\xC3\x9C 1,a;b c,\"two\nlines\"\n"
                          "name,plate,groups\n007,\n007,\n",
                          NULL, 5);
}

TEST(names_the_line_and_cause_of_what_is_ambiguous)
{
    assert_refused("van-1,A 1\n", "no header row with a column called \"name\"");
    assert_refused("name,plate\n", "no vehicle under the header");
    assert_refused("name,plate\na,1\nb,M\xDC\n", "fleet.csv:3: not UTF-8 text");
    assert_refused("name,model\na,Ford, long\n", "fleet.csv:2: 3 cells under a header of 2");
    assert_refused("name,model\na,\"Ford\nb,Fiat\n", "fleet.csv:2: a quote is opened");
    assert_refused("name,plate\na,1\nA,2\n", "fleet.csv:3: \"A\" is also on line 2");
    assert_refused("name,plate\n,1\n", "fleet.csv:2: the name is empty");
    assert_refused("name,plate\na,1\nPrinted on Monday\n",
                   "fleet.csv:3: \"Printed on Monday\" stands");
}

TEST(reads_characters_and_line_ends_that_straddle_blocks)
{
    enum { ROWS = 30000 };
    buffer text = {0};
    buffer_printf(&text, "name\r\n");
    for (int i = 0; i < ROWS; i++)
        buffer_printf(&text, "\xE8\xBB\x8A\xE8\xBB\x8A%05d\r\n", i);
    fleet_csv fleet;
    error err;
    assert_true(fleet_csv_read(scratch_file("large.csv", buffer_text(&text)), NULL, &fleet, &err));
    assert_int_equal(fleet.lines.count, ROWS);
    assert_int_equal(fleet.lines.items[ROWS - 1], ROWS + 1);
    fleet_csv_free(&fleet);
    buffer_free(&text);
}

RUN_TESTS(cmocka_unit_test(reads_a_fleet_however_it_was_saved),
          cmocka_unit_test(names_the_line_and_cause_of_what_is_ambiguous),
          cmocka_unit_test(reads_characters_and_line_ends_that_straddle_blocks))

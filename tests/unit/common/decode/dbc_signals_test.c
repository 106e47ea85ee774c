#include "tests/support/decoding.h"
#include "tests/support/unit.h"

#define SIGNAL(name, place) " SG_ " name " : " place " (1,0) [0|0] \"\" Gw\n"
#define J1939 "BA_ \"ProtocolType\" \"J1939\";\n"

static decoder *start(const char *dbc)
{
    return decoding_start((decoder_options){0}, dbc);
}

TEST(short_j1939_fields_are_invalid_by_width_unless_labels_say_otherwise)
{
    start("BO_ 2566848766 M: 8 Ecu\n" SIGNAL("Flag", "0|1@1+") SIGNAL("Switch", "2|2@1+")
              SIGNAL("Fan", "4|2@1+") SIGNAL("Door", "6|2@1+") SIGNAL("MessageCounter", "8|4@1+")
                  SIGNAL("Trim", "16|8@1-") J1939
          "VAL_ 2566848766 Fan 0 \"off\" 1 \"low\" 2 \"medium\" 3 \"high\";\n"
          "VAL_ 2566848766 Door 0 \"shut\" 1 \"open\" 2 \"ajar\" 3 \"Not available\";\n");
    assert_decodes("18FF0005#FFFFFFFFFFFFFFFF",
                   "M.Flag=1@05 M.Switch=invalid@05 M.Fan=3@05 M.Door=invalid@05 "
                   "M.MessageCounter=15@05 M.Trim=-1@05");
    assert_decodes("18FF0005#A8", "M.Flag=0@05 M.Switch=invalid@05 M.Fan=2@05 M.Door=2@05");
}

TEST(only_j1939_messages_have_codes_for_no_value)
{
    start("BO_ 100 Short: 1 Ecu\n" SIGNAL("A", "0|8@1+") "BO_ 2564485397 Obd: 1 Ecu\n" SIGNAL(
        "A", "0|8@1+") "BO_ 2566848766 Plain: 1 Ecu\n" SIGNAL("A", "0|8@1+") J1939
          "BA_ \"VFrameFormat\" BO_ 2566848766 1;\n");
    assert_decodes("064#FF\n18DAF110#FF\n18FF00FE#FF\n18FF0001#01",
                   "Short.A=255 Obd.A=255@10 Plain.A=255");
}

TEST(a_j1939_message_may_come_in_several_packets)
{
    start("BO_ 2566841342 Long: 10 Ecu\n" SIGNAL("Across", "48|16@1+") SIGNAL("Last", "72|8@1+")
              J1939);
    assert_decodes("1CECFF07#200A0002FFE3FE00\n1CEBFF07#0100000000000034\n"
                   "1CEBFF07#02120009FFFFFFFF",
                   "Long.Across=4660@07 Long.Last=9@07");
}

TEST(a_float_that_is_no_number_is_invalid)
{
    start("BO_ 1 M: 4 Ecu\n" SIGNAL("F", "0|32@1-") "SIG_VALTYPE_ 1 F : 1;\n");
    assert_decodes("001#0000C07F\n001#000080FF\n001#000020C0", "M.F=invalid M.F=invalid M.F=-2.5");
}

TEST(an_unwanted_selector_still_selects)
{
    decoder *decoding = start("BO_ 1 M: 2 Ecu\n" SIGNAL("Page M", "0|8@1+") SIGNAL("A m1", "8|8@1+")
                                  SIGNAL("B m2", "8|8@1+"));
    decoder_want(decoding, 0, false);
    assert_decodes("001#0107\n001#0208\n001#0309", "M.A=7 M.B=8");
}

TEST(a_selector_that_a_short_frame_lacks_selects_nothing)
{
    start("BO_ 1 M: 2 Ecu\n" SIGNAL("Page M", "8|8@1+") SIGNAL("A m0", "0|8@1+"));
    assert_decodes("001#0700\n001#08", "M.Page=0 M.A=7");
}

RUN_TESTS(cmocka_unit_test(short_j1939_fields_are_invalid_by_width_unless_labels_say_otherwise),
          cmocka_unit_test(only_j1939_messages_have_codes_for_no_value),
          cmocka_unit_test(a_j1939_message_may_come_in_several_packets),
          cmocka_unit_test(a_float_that_is_no_number_is_invalid),
          cmocka_unit_test(an_unwanted_selector_still_selects),
          cmocka_unit_test(a_selector_that_a_short_frame_lacks_selects_nothing))

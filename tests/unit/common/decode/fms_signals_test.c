#include "common/can/fms.h"
#include "tests/support/decoding.h"
#include "tests/support/unit.h"

static decoder *start(void)
{
    return decoding_start((decoder_options){.j1939 = true}, NULL);
}

static void want_only(decoder *decoding, const char *name)
{
    const signal_list *signals = decoder_signals(decoding);
    for (uint32_t i = 0; i < signals->count; i++)
        decoder_want(decoding, i, strcmp(signals->items[i].name, name) == 0);
}

TEST(not_available_is_invalid_sample_by_sample)
{
    want_only(start(), "rpm");
    assert_decodes("0CF00400#FFFFFF4814FFFFFF\n0CF00400#FFFFFFFFFFFFFFFF\n"
                   "0CF00400#FFFFFF00FEFFFFFF\n0CF00400#FFFFFFFF14FFFFFF",
                   "rpm=649@00 rpm=invalid@00 rpm=invalid@00 rpm=671.875@00");
}

TEST(a_sender_that_leaves_a_field_empty_does_not_void_anothers_value)
{
    want_only(start(), "speed");
    assert_decodes("18FEF100#FF0032FFFFFFFFFF\n18FEF131#FFFFFFFFFFFFFFFF", "speed=50@00");
}

TEST(a_coarse_odometer_stands_in_until_the_fine_one_is_heard)
{
    start();
    assert_decodes("18FEE000#FFFFFFFF47B00100", "odometer=13832.875@00");
    assert_decodes("18FEC1EE#FFFFFFFFFFFFFFFF", "");
    assert_decodes("18FEC1EE#F0362A00FFFFFFFF", "odometer=13832.88@EE");
    assert_decodes("18FEE000#FFFFFFFF47B00100", "");
}

TEST(a_position_at_zero_zero_is_no_position)
{
    start();
    assert_decodes("18FEF31C#0005C89900A22186", "lat=48.0022528@1C lon=15.0351104@1C");
    assert_decodes("18FEF31C#00752B7D00752B7D", "lat=invalid@1C lon=invalid@1C");
}

TEST(two_ecus_broadcast_at_once)
{
    want_only(start(), "");
    assert_decodes("1CECFF00#200A0002FFCAFE00\n1CECFF03#200A0002FFCAFE00\n"
                   "1CEBFF00#0104FF640001016E\n1CEBFF03#0104FFBF00020100\n"
                   "1CEBFF03#02F0E501FFFFFFFF\n1CEBFF00#02000001FFFFFFFF",
                   "trouble_code(SPN 191 FMI 2,appeared,active,03) "
                   "trouble_code(SPN 520192 FMI 5,appeared,active,03) "
                   "trouble_code(SPN 100 FMI 1,appeared,active,00) "
                   "trouble_code(SPN 110 FMI 0,appeared,active,00)");
    assert_decodes("18FECA00#04FF64000102FFFF", "trouble_code(SPN 110 FMI 0,cleared,active,00)");
    assert_decodes("18FECA00#00FF00000000FFFF", "trouble_code(SPN 100 FMI 1,cleared,active,00)");
}

#define VIN "vin(YV2RT40A8KB000001,00)"
#define PACKET_1 "0159563252543430"
#define PACKET_2 "0241384B42303030"
#define PACKET_3 "033030312AFFFFFF"
#define ANNOUNCE "1CECFF00#20120003FFECFE00\n"
#define TO_ALL "1CEBFF00#"
#define REQUEST "1CECF900#10120003FFECFE00\n1CEC00F9#110301FFFFECFE00\n"
#define TO_ONE "1CEBF900#"

TEST(a_broadcast_is_lost_with_a_packet_or_after_a_silence)
{
    start();
    assert_decodes(ANNOUNCE TO_ALL PACKET_1 "\n" TO_ALL PACKET_3 "\n" TO_ALL PACKET_2, "");
    assert_decodes(ANNOUNCE TO_ALL PACKET_1 "\n" TO_ALL PACKET_2 "\n(9.0) can0 " TO_ALL PACKET_3,
                   "");
    assert_decodes(ANNOUNCE TO_ALL PACKET_1 "\n" TO_ALL PACKET_2 "\n" TO_ALL PACKET_3, VIN);
}

TEST(a_connection_survives_a_resend_and_a_broadcast_from_its_sender)
{
    start();
    assert_decodes(REQUEST TO_ONE PACKET_1 "\n" TO_ONE PACKET_3, "");
    assert_decodes("1CECFF00#200A0002FFE3FE00\n" TO_ALL "01FFFFFFFFFFFFFF", "");
    assert_decodes("1CEC00F9#110202FFFFECFE00\n" TO_ONE PACKET_2 "\n" TO_ONE PACKET_3, VIN);
}

TEST(the_receiver_can_abort_a_connection)
{
    start();
    assert_decodes(REQUEST TO_ONE PACKET_1 "\n1CEC00F9#FF03FFFFFFECFE00\n" TO_ONE PACKET_2
                                           "\n" TO_ONE PACKET_3,
                   "");
}

TEST(parameters_are_sorted_and_lie_within_a_frame)
{
    for (size_t i = 0; i < FMS_PARAMETER_COUNT; i++) {
        assert_true(FMS_PARAMETERS[i].first_bit + FMS_PARAMETERS[i].bits <= 64);
        assert_true(i == 0 || FMS_PARAMETERS[i - 1].pgn <= FMS_PARAMETERS[i].pgn);
    }
}

RUN_TESTS(cmocka_unit_test(not_available_is_invalid_sample_by_sample),
          cmocka_unit_test(a_sender_that_leaves_a_field_empty_does_not_void_anothers_value),
          cmocka_unit_test(a_coarse_odometer_stands_in_until_the_fine_one_is_heard),
          cmocka_unit_test(a_position_at_zero_zero_is_no_position),
          cmocka_unit_test(two_ecus_broadcast_at_once),
          cmocka_unit_test(a_broadcast_is_lost_with_a_packet_or_after_a_silence),
          cmocka_unit_test(a_connection_survives_a_resend_and_a_broadcast_from_its_sender),
          cmocka_unit_test(the_receiver_can_abort_a_connection),
          cmocka_unit_test(parameters_are_sorted_and_lie_within_a_frame))

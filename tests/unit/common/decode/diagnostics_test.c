#include "common/can/obd_pids.h"
#include "tests/support/decoding.h"
#include "tests/support/unit.h"

static decoder *start(void)
{
    return decoding_start((decoder_options){.obd = true}, NULL);
}

TEST(replies_come_with_11_or_29_bit_identifiers)
{
    start();
    assert_decodes("7E8#04410C1AF8000000", "rpm=1726@E8");
    assert_decodes("18DAF110#03410D32AAAAAAAA", "speed=50@10");
    assert_decodes("000007E8#03410D3200000000\n7E0#03410D3200000000", "");
}

TEST(one_reply_holds_several_pids_in_one_frame_or_more)
{
    start();
    assert_decodes("7E8#06410D32057B0000", "speed=50@E8 coolant=83@E8");
    assert_decodes("7E8#100D410C1AF800BE\n7E0#3000000000000000\n7E8#211FA8130D322FFF",
                   "rpm=1726@E8 speed=50@E8 fuel_level=100@E8");
    assert_decodes("7E8##1000A41A600012345420035F0", "odometer=7456.5@E8 battery=0.053@E8");
}

TEST(a_short_or_refused_reply_is_no_sample)
{
    decoder *decoding = start();
    assert_decodes("7E8#03410C1A00000000\n7E8#04410C1A\n7E8#02410D0000000000\n7E8#00", "");
    assert_int_equal(decoder_count(decoding).wrong_length, 4);
    assert_decodes("7E8#037F011200000000\n7E8#04420D0032000000\n7E8#0341FE0D32000000", "");
}

TEST(a_value_that_the_ecu_lacks_is_no_sample)
{
    start();
    assert_decodes("7E8#0541670200780000", "OBD.coolant_2=80@E8");
}

TEST(distance_since_codes_were_cleared_is_no_odometer)
{
    start();
    assert_decodes("7E8#04413151B0000000", "OBD.distance_since_clear=20912@E8");
}

TEST(ecus_that_answer_at_once_keep_their_own_codes)
{
    start();
    assert_decodes("7E8#1008430303010420\n7E9#10084303C1000700\n"
                   "7E9#21922300000000AA\n7E8#21417100000000AA",
                   "trouble_code(U0100,appeared,stored,7E9) "
                   "trouble_code(P0700,appeared,stored,7E9) "
                   "trouble_code(B1223,appeared,stored,7E9) "
                   "trouble_code(P0301,appeared,stored,7E8) "
                   "trouble_code(P0420,appeared,stored,7E8) "
                   "trouble_code(C0171,appeared,stored,7E8)");
    assert_decodes("7E8#0643020301417100", "trouble_code(P0420,cleared,stored,7E8)");
    assert_decodes("7E8#0643020301417100\n7EA#0243000000000000\n7E8#0247000000000000", "");
}

TEST(pending_codes_appear_and_clear_but_not_by_a_short_reply)
{
    start();
    assert_decodes("18DAF118#0447010133000000", "trouble_code(P0133,appeared,pending,18DAF118)");
    assert_decodes("18DAF118#0147000000000000\n18DAF118#0347010100000000", "");
    assert_decodes("18DAF118#0247000000000000", "trouble_code(P0133,cleared,pending,18DAF118)");
}

#define VIN_FIRST "7E8#1014490201575657\n"
#define VIN_SECOND "7E8#215A5A5A314A5A58\n"
#define VIN_LAST "7E8#2257303030303031"

TEST(the_vin_is_reported_once_and_only_when_whole)
{
    start();
    assert_decodes(VIN_FIRST VIN_LAST "\n" VIN_SECOND VIN_LAST, "");
    assert_decodes(VIN_FIRST VIN_SECOND "(5.0) can0 " VIN_LAST, "");
    assert_decodes(VIN_FIRST VIN_SECOND "(5.1) can1 " VIN_LAST, "");
    assert_decodes(VIN_FIRST VIN_SECOND VIN_LAST, "vin(WVWZZZ1JZXW000001,7E8)");
    assert_decodes(VIN_FIRST VIN_SECOND VIN_LAST, "");
}

TEST(uds_values_are_found_by_responder_identifier_and_byte)
{
    const uds_value values[] = {{"soc", 0x7E4, 0x7EC, 0x0101, 4, 1, false, 0.5, 0, "%"},
                                {"current", 0x7E4, 0x7EC, 0x0101, 5, 2, true, 0.1, 0, "A"}};
    decoder *decoding = decoding_start((decoder_options){.uds = values, .uds_count = 2}, NULL);
    assert_decodes("7EC#100A620101FFF7E7\n7EC#21FF97FF9C000000", "soc=75.5@EC UDS.current=-10@EC");
    assert_decodes("7EC#100A620102FFF7E7\n7EC#21FF97FF9C000000", "");
    assert_decodes("7ED#100A620101FFF7E7\n7ED#21FF97FF9C000000", "");
    assert_decodes("7EC#05620101FFF70000\n7EC#037F227800000000\n7EC#03410D3200000000", "");
    size_t index = 0;
    uint8_t pid = 0;
    assert_true(decoder_uds_value(decoding, 1, &index) && index == 1);
    assert_false(decoder_obd_pid(decoding, 1, &pid));
}

TEST(pids_also_come_as_uds_identifiers)
{
    start();
    assert_decodes("18DAF100#0562F40C1AF8AAAA", "rpm=1726@00");
}

TEST(every_parameter_lies_within_its_pid_and_has_its_own_name)
{
    decoder *decoding = start();
    const signal_list *signals = decoder_signals(decoding);
    assert_true(signals->count >= 70);
    for (uint32_t i = 0; i < signals->count; i++) {
        const obd_parameter *row = &OBD_PARAMETERS[i];
        uint8_t pid = 0;
        assert_true(decoder_obd_pid(decoding, i, &pid) && pid == row->pid);
        assert_true((size_t)row->first_bit + row->bits <= 8 * obd_pid_length(pid));
        assert_true(i == 0 || row[-1].pid <= pid);
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(signals->items[i].name, signals->items[j].name);
    }
}

RUN_TESTS(cmocka_unit_test(replies_come_with_11_or_29_bit_identifiers),
          cmocka_unit_test(one_reply_holds_several_pids_in_one_frame_or_more),
          cmocka_unit_test(a_short_or_refused_reply_is_no_sample),
          cmocka_unit_test(a_value_that_the_ecu_lacks_is_no_sample),
          cmocka_unit_test(distance_since_codes_were_cleared_is_no_odometer),
          cmocka_unit_test(ecus_that_answer_at_once_keep_their_own_codes),
          cmocka_unit_test(pending_codes_appear_and_clear_but_not_by_a_short_reply),
          cmocka_unit_test(the_vin_is_reported_once_and_only_when_whole),
          cmocka_unit_test(uds_values_are_found_by_responder_identifier_and_byte),
          cmocka_unit_test(pids_also_come_as_uds_identifiers),
          cmocka_unit_test(every_parameter_lies_within_its_pid_and_has_its_own_name))

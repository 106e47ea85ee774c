#include "common/base/clock.h"
#include "tests/support/decoding.h"
#include "tests/support/unit.h"

#define PLACE "lat=48.1173 lon=-11.5166667"
#define NO_FIX "lat=invalid lon=invalid altitude=invalid gnss_speed=invalid heading=invalid"

static decoder *start(void)
{
    return decoding_start((decoder_options){.gnss = true}, NULL);
}

TEST(any_talker_will_do_but_not_a_makers_own_sentence)
{
    start();
    assert_decodes("$GNGLL,4807.038,N,01131.000,W,120000,A\n$BDGLL,4807.038,N,01131.000,W,120001,A",
                   PLACE " " PLACE);
    assert_decodes("$PGRMC,120002,A,4807.038,N,01131.000,W,1,2,010324,,", "");
}

TEST(each_value_of_a_fix_comes_once)
{
    start();
    assert_decodes("$GPGGA,120000.00,4807.038,N,01131.000,W,1,08,0.9,-5.4,M,46.9,M,,\n"
                   "$GPRMC,120000.00,A,4807.038,N,01131.000,W,10.0,,010324,,\n"
                   "$GPVTG,84.4,T,,M,10.0,N,18.5,K",
                   PLACE " altitude=-5.4 GNSS.quality=1 GNSS.satellites=8 GNSS.hdop=0.9 "
                         "gnss_speed=18.52 heading=84.4");
}

TEST(a_void_empty_or_zero_position_is_invalid_and_the_rest_is_kept)
{
    start();
    assert_decodes("$GPRMC,120000,V,4807.038,N,01131.000,W,10.0,84.4,010324,,", NO_FIX);
    assert_decodes("$GPVTG,84.4,T,,M,10.0,N,18.5,K", "");
    assert_decodes("$GPRMC,120001,A,,,,,,,010324,,", NO_FIX);
    assert_decodes("$GPGGA,120002,0000.000,N,00000.000,E,1,03,9.9,0,M,,M,,",
                   NO_FIX " GNSS.quality=1 GNSS.satellites=3");
    assert_decodes("$GPGLL,0000.000,N,01131.000,E,120003,A", "lat=0 lon=11.5166667");
}

TEST(a_damaged_sentence_is_counted_and_gives_nothing)
{
    decoder *decoding = start();
    assert_decodes("$GPGLL,4807.038,N,01131.000,W,120000,A*00\n"
                   "$GPRMC,120000,A,4807.038,N,011\n"
                   "$GPGLL,9107.038,N,01131.000,W,120000,A\n"
                   "$GPGLL,4807.038,,01131.000,W,120000,A\n"
                   "$GPGLL,4807.038,N,01131.000,W,250000,A",
                   "");
    assert_int_equal(decoder_count(decoding).sentences_malformed, 5);
}

TEST(time_comes_from_valid_fixes_and_goes_on_past_midnight)
{
    decoder *decoding = start();
    int64_t utc_us = 0, reading_us = 0, march_us = 1709251200 * SECOND_US;
    decoding_feed("$GPRMC,000012,V,,,,,,,060180,,\n$GPGLL,4807.038,N,01131.000,W,235958,A");
    assert_false(decoder_gnss_time(decoding, &utc_us, &reading_us));
    decoding_feed("$GPRMC,235959.5,A,4807.038,N,01131.000,W,,,290224,,");
    assert_true(decoder_gnss_time(decoding, &utc_us, &reading_us));
    assert_int_equal(utc_us, march_us - SECOND_US / 2);
    assert_int_equal(reading_us, 30 * MILLISECOND_US);
    decoding_feed("$GPGLL,4807.038,N,01131.000,W,000001,A");
    assert_true(decoder_gnss_time(decoding, &utc_us, &reading_us));
    assert_int_equal(utc_us, march_us + SECOND_US);
}

RUN_TESTS(cmocka_unit_test(any_talker_will_do_but_not_a_makers_own_sentence),
          cmocka_unit_test(each_value_of_a_fix_comes_once),
          cmocka_unit_test(a_void_empty_or_zero_position_is_invalid_and_the_rest_is_kept),
          cmocka_unit_test(a_damaged_sentence_is_counted_and_gives_nothing),
          cmocka_unit_test(time_comes_from_valid_fixes_and_goes_on_past_midnight))

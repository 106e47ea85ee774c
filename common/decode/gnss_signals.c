#include "common/decode/gnss_signals.h"

#include <string.h>

static signal_label QUALITIES[] = {
    {0, "no fix"},    {1, "GNSS"},           {2, "differential"}, {3, "PPS"},      {4, "RTK fixed"},
    {5, "RTK float"}, {6, "dead reckoning"}, {7, "manual"},       {8, "simulated"}};

static const signal_def SIGNALS[NMEA_VALUE_COUNT] = {
    [NMEA_LATITUDE] = {"lat", .factor = 1e-7},
    [NMEA_LONGITUDE] = {"lon", .factor = 1e-7},
    [NMEA_ALTITUDE] = {"altitude", .factor = 0.01},
    [NMEA_SPEED] = {"gnss_speed", .factor = 0.001852},
    [NMEA_COURSE] = {"heading", .factor = 0.01},
    [NMEA_QUALITY] = {"quality", .factor = 1, .labels = QUALITIES,
                      .label_count = COUNT_OF(QUALITIES)},
    [NMEA_SATELLITES] = {"satellites", .factor = 1},
    [NMEA_HDOP] = {"hdop", .factor = 0.01},
};

gnss_signals gnss_signals_start(decoder_output *output)
{
    gnss_signals self = {.first_signal = (uint32_t)output->signals.list.count};
    for (size_t i = 0; i < NMEA_VALUE_COUNT; i++) {
        signal_def def = SIGNALS[i];
        def.type = SIGNAL_SIGNED;
        def.bits = 32;
        output_define(output, "GNSS", def);
    }
    return self;
}

/* A new time starts the next fix. So does a sentence that comes again, as a receiver may give no
 * time, or no fraction of a second. */
static void follow_fixes(gnss_signals *self, const nmea_report *report)
{
    bool is_new = report->has_time && report->time_of_day_us != self->time_of_day_us;
    for (size_t i = 0; i < self->address_count; i++)
        is_new |= report->fix != NMEA_FIX_UNSTATED && !strcmp(self->addresses[i], report->address);
    if (is_new) {
        self->given = self->invalid = 0;
        self->address_count = 0;
    }
    if (report->has_time)
        self->time_of_day_us = report->time_of_day_us;
    if (self->address_count < GNSS_SENTENCES_PER_FIX)
        memcpy(self->addresses[self->address_count++], report->address, sizeof report->address);
    if (report->fix != NMEA_FIX_UNSTATED)
        self->has_fix = report->fix == NMEA_FIX_VALID;
}

/* A fix without a date takes the one that puts it within 12 hours of the last. */
static void follow_time(gnss_signals *self, const nmea_report *report, int64_t reading_us)
{
    if (!self->has_fix || !report->has_time || (!report->has_date && !self->has_utc))
        return;
    self->utc_us = report->has_date ? report->midnight_us + report->time_of_day_us
                                    : nmea_time_near(report->time_of_day_us,
                                                     self->utc_us + reading_us - self->reading_us);
    self->reading_us = reading_us;
    self->has_utc = true;
}

bool gnss_signals_take(gnss_signals *self, const char *sentence, decoder_output *output)
{
    nmea_report report;
    error ignored;
    nmea_result result = nmea_parse(sentence, &report, &ignored);
    if (result != NMEA_READ)
        return result == NMEA_OTHER;
    follow_fixes(self, &report);
    unsigned fresh =
        report.present & ~self->given & (self->has_fix ? ~0u : ~(unsigned)NMEA_FIX_VALUES);
    unsigned lost =
        report.fix == NMEA_FIX_NONE ? NMEA_FIX_VALUES & ~self->given & ~self->invalid : 0;
    if (report.has_date || fresh & 1 << NMEA_LATITUDE)
        follow_time(self, &report, output->time_us);
    for (uint32_t i = 0; i < NMEA_VALUE_COUNT; i++) {
        if (fresh & 1u << i)
            output_value(output, self->first_signal + i, (uint64_t)report.values[i], SENDER_NONE);
        if (lost & 1u << i)
            output_invalid(output, self->first_signal + i, SENDER_NONE);
    }
    self->given |= fresh;
    self->invalid |= lost;
    return true;
}

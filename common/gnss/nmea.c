#include "common/gnss/nmea.h"

#include "common/base/memory.h"
#include "common/signal/calendar.h"
#include "common/signal/scan.h"

enum { MAX_FIELDS = 20, MAX_LENGTH = 160, DEGREE = 10000000 };

/* Fields past the sentence's end are empty. */
typedef struct {
    const char *fields[MAX_FIELDS];
    nmea_report *report;
    int broken_field; /* the first; 0 for none */
} sentence;

static void mark_broken(sentence *self, int field)
{
    if (!self->broken_field)
        self->broken_field = field;
}

static void set_value(sentence *self, nmea_value value, int64_t steps)
{
    self->report->values[value] = steps;
    self->report->present |= 1u << value;
}

static void read_number(sentence *self, int field, nmea_value value, int64_t steps_per_unit)
{
    const char *at = self->fields[field];
    if (!*at)
        return;
    bool negative = scan_char(&at, '-');
    scan_char(&at, '+');
    int64_t millionths = 0, step = 1000000 / steps_per_unit;
    if (*at == '.')
        millionths = scan_millionths(&at);
    else if (!scan_decimal(&at, &millionths))
        mark_broken(self, field);
    if (*at || millionths / step > INT32_MAX)
        mark_broken(self, field);
    int64_t steps = (millionths + step / 2) / step;
    set_value(self, value, negative ? -steps : steps);
}

/* "4807.038" and then "N": degrees and minutes. */
static void read_coordinate(sentence *self, int field, nmea_value value)
{
    const char *at = self->fields[field], *sides = value == NMEA_LATITUDE ? "NS" : "EW";
    if (!*at)
        return;
    int64_t millionths = 0, limit = value == NMEA_LATITUDE ? 90 : 180;
    bool is_number = scan_decimal(&at, &millionths) && !*at;
    int64_t minutes = millionths % 100000000;
    int64_t steps = millionths / 100000000 * DEGREE + (minutes + 3) / 6;
    char side = (char)(self->fields[field + 1][0] & ~0x20);
    if (!is_number || minutes > 60000000 || steps > limit * DEGREE ||
        (steps && side != sides[0] && side != sides[1]))
        mark_broken(self, field);
    set_value(self, value, side == sides[1] ? -steps : steps);
}

/* Without a fix, receivers put anything in these fields. */
static bool read_position(sentence *self, int field, bool is_valid)
{
    nmea_report *report = self->report;
    if (is_valid) {
        read_coordinate(self, field, NMEA_LATITUDE);
        read_coordinate(self, field + 2, NMEA_LONGITUDE);
    }
    unsigned both = 1 << NMEA_LATITUDE | 1 << NMEA_LONGITUDE;
    is_valid = (report->present & both) == both &&
               (report->values[NMEA_LATITUDE] || report->values[NMEA_LONGITUDE]);
    report->fix = is_valid ? NMEA_FIX_VALID : NMEA_FIX_NONE;
    if (!is_valid)
        report->present &= ~both;
    return is_valid;
}

static void read_time(sentence *self, int field)
{
    const char *at = self->fields[field];
    int digits = 0;
    if (!*at)
        return;
    bool is_whole = scan_digits(&at, 6, &digits) == 6;
    calendar_time time = {
        1970, 1, 1, digits / 10000, digits / 100 % 100, digits % 100, scan_millionths(&at)};
    self->report->has_time = is_whole && !*at && calendar_utc(&time, &self->report->time_of_day_us);
    if (!self->report->has_time)
        mark_broken(self, field);
}

/* A receiver that does not know the date may send zeros. */
static void set_date(sentence *self, int year, int month, int day)
{
    self->report->has_date =
        calendar_utc(&(calendar_time){year, month, day}, &self->report->midnight_us);
}

static int whole_number(const sentence *self, int field, int digits)
{
    const char *at = self->fields[field];
    int value = 0;
    return scan_digits(&at, digits, &value) == digits && !*at ? value : 0;
}

static bool field_is(const sentence *self, int field, char letter)
{
    return (self->fields[field][0] & ~0x20) == letter;
}

static void read_rmc(sentence *self)
{
    read_time(self, 1);
    int date = whole_number(self, 9, 6), year = date % 100;
    set_date(self, year + (year < 80 ? 2000 : 1900), date / 100 % 100, date / 10000);
    if (read_position(self, 3, field_is(self, 2, 'A') && !field_is(self, 12, 'N'))) {
        read_number(self, 7, NMEA_SPEED, 1000);
        read_number(self, 8, NMEA_COURSE, 100);
    }
}

/* What GGA and GNS share. */
static void read_fix_data(sentence *self, bool is_valid)
{
    read_time(self, 1);
    read_number(self, 7, NMEA_SATELLITES, 1);
    if (read_position(self, 2, is_valid)) {
        read_number(self, 8, NMEA_HDOP, 100);
        read_number(self, 9, NMEA_ALTITUDE, 100);
    }
}

static void read_gga(sentence *self)
{
    read_number(self, 6, NMEA_QUALITY, 1);
    read_fix_data(self, self->report->values[NMEA_QUALITY] > 0);
}

static void read_gns(sentence *self)
{
    const char *modes = self->fields[6]; /* one for each constellation */
    read_fix_data(self, modes[strspn(modes, "Nn")] != '\0');
}

static void read_gll(sentence *self)
{
    read_time(self, 5);
    read_position(self, 1, field_is(self, 6, 'A') && !field_is(self, 7, 'N'));
}

static void read_vtg(sentence *self)
{
    if (field_is(self, 9, 'N'))
        return;
    read_number(self, 1, NMEA_COURSE, 100);
    read_number(self, 5, NMEA_SPEED, 1000);
}

static void read_zda(sentence *self)
{
    read_time(self, 1);
    set_date(self, whole_number(self, 4, 4), whole_number(self, 3, 2), whole_number(self, 2, 2));
}

static const struct {
    const char *type;
    int fewest_fields; /* with the address */
    void (*read)(sentence *self);
} TYPES[] = {{"RMC", 11, read_rmc}, {"GGA", 12, read_gga}, {"GNS", 11, read_gns},
             {"GLL", 7, read_gll},  {"VTG", 9, read_vtg},  {"ZDA", 5, read_zda}};

static bool checksum_fits(const char *body, size_t length)
{
    const char *at = body + length;
    uint8_t stated = 0, sum = 0;
    for (size_t i = 0; i < length; i++)
        sum ^= (uint8_t)body[i];
    return !scan_char(&at, '*') || (scan_hex_byte(&at, &stated) && stated == sum);
}

static int split(char *body, sentence *self)
{
    int count = 0;
    for (int i = 0; i < MAX_FIELDS; i++) {
        count += body != NULL;
        self->fields[i] = body ? strsep(&body, ",") : "";
    }
    return count;
}

nmea_result nmea_parse(const char *text, nmea_report *report, error *err)
{
    *report = (nmea_report){0};
    if (!scan_char(&text, '$'))
        return error_format(err, "expected a sentence that starts with \"$\""), NMEA_BROKEN;
    size_t length = strcspn(text, "*\r\n"), type = 0;
    if (!checksum_fits(text, length))
        return error_format(err, "the sentence's checksum is wrong"), NMEA_BROKEN;
    if (strcspn(text, ",") != 5 || *text == 'P') /* a maker's own, such as PGRMC */
        return NMEA_OTHER;
    while (type < COUNT_OF(TYPES) && strncasecmp(text + 2, TYPES[type].type, 3) != 0)
        type++;
    if (type == COUNT_OF(TYPES))
        return NMEA_OTHER;

    char body[MAX_LENGTH + 1] = "";
    memcpy(body, text, MIN(length, (size_t)MAX_LENGTH));
    memcpy(report->address, body, 5);
    sentence self = {.report = report};
    if (length > MAX_LENGTH || split(body, &self) < TYPES[type].fewest_fields)
        return error_format(err, "%s is cut short or too long", report->address), NMEA_BROKEN;
    TYPES[type].read(&self);
    if (!self.broken_field)
        return NMEA_READ;
    error_format(err, "cannot read field %d of %s, \"%s\"", self.broken_field, report->address,
                 self.fields[self.broken_field]);
    return NMEA_BROKEN;
}

int64_t nmea_time_near(int64_t time_of_day_us, int64_t near_us)
{
    return time_floor(near_us - time_of_day_us + DAY_US / 2, DAY_US) + time_of_day_us;
}

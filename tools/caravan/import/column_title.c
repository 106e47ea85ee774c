#include "tools/caravan/import/column_title.h"

#include <ctype.h>
#include <string.h>

#define US_GALLON_L 3.785411784
#define MILE_KM 1.609344

static const unit UNITS[] = {
    {"km/h", " km/h kmh kph kmph km/hr ", "km/h", 1},
    {"mph", " mph mi/h ", "km/h", MILE_KM},
    {"m/s", " m/s mps meters/second metres/second ", "km/h", 3.6},
    {"kn", " kn kt kts knots ", "km/h", 1.852},
    {"m", " m meters metres ", "m", 1},
    {"km", " km kilometers kilometres ", "m", 1000},
    {"mi", " mi miles ", "m", 1000 * MILE_KM},
    {"ft", " ft feet ", "m", 0.3048},
    {"degrees", " degrees deg ° ", "degrees", 1},
    {"1/min", " 1/min rpm /min u/min ", "1/min", 1},
    {"%", " % pct percent ", "%", 1},
    {"L", " l liters litres ", "L", 1},
    {"gal", " gal gallons ", "L", US_GALLON_L},
    {"L/h", " l/h l/hr lph ", "L/h", 1},
    {"gal/h", " gal/h gal/hr gph ", "L/h", US_GALLON_L},
    {"°C", " °c c degc celsius ℃ ", "°C", 1},
    {"°F", " °f f degf fahrenheit ℉ ", "°C", 5.0 / 9, -160.0 / 9},
    {"V", " v volts ", "V", 1},
    {"mV", " mv ", "V", 0.001},
    {"m/s²", " m/s² m/s2 m/s^2 mps2 ms2 ", "m/s²", 1},
    {"g", " g ", "m/s²", 9.80665},
    {"s", " s sec secs seconds ", "s", 1},
    {"ms", " ms msec millis milliseconds ", "s", 1e-3},
    {"µs", " µs us microseconds ", "s", 1e-6},
    {"ns", " ns nanoseconds ", "s", 1e-9},
    {"min", " min minute minutes ", "s", 60},
    {"h", " h hr hrs hours ", "s", 3600},
    {"kPa", " kpa ", "kPa", 1},
    {"g/s", " g/s ", "g/s", 1},
};

static const struct {
    const char *signal, *titles;
} ALIASES[] = {
    {"lat", " lat latitude gpslatitude gpslat "},
    {"lon", " lon longitude lng long gpslongitude gpslon gpslng "},
    {"heading", " heading bearing course gpsbearing gpsheading "},
    {"altitude", " altitude alt elevation ele gpsaltitude "},
    {"speed", " speed vehiclespeed speedobd obdspeed "},
    {"gnss_speed", " gnssspeed gpsspeed speedgps "},
    {"odometer", " odometer odo "},
    {"rpm", " rpm enginerpm enginespeed "},
    {"ignition", " ignition "},
    {"occupied", " occupied "},
    {"engine_hours", " enginehours "},
    {"fuel_level", " fuellevel fueltanklevel tanklevel fuellevelinput fuellevelfromengineecu "},
    {"soc", " soc stateofcharge "},
    {"throttle", " throttle throttleposition throttlepos throttlepositionmanifold "},
    {"fuel_rate", " fuelrate enginefuelrate fuelflowrate fuelflowratehour "},
    {"coolant", " coolant coolanttemp coolanttemperature enginecoolanttemp "
                "enginecoolanttemperature "},
    {"battery", " battery batteryvoltage voltagecontrolmodule controlmodulevoltage "},
    {"accel_x", " accelx "},
    {"accel_y", " accely "},
    {"accel_z", " accelz "},
    {"fuel_used", " fuelused totalfuelused fuelusedtrip "},
};

static size_t rank_among(const char *word, size_t length, const char *words)
{
    for (const char *at = words; length && (at = strchr(at, ' ')) && *++at;)
        if (strncasecmp(at, word, length) == 0 && at[length] == ' ')
            return (size_t)(at - words);
    return 0;
}

static const unit *find_unit(const char *text, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(UNITS) && !memchr(text, ' ', length); i++)
        if (rank_among(text, length, UNITS[i].spellings))
            return &UNITS[i];
    return NULL;
}

const unit *unit_find(const char *text)
{
    size_t length = strlen(text);
    bool has_brackets = length > 2 && strchr("([", *text);
    return has_brackets ? find_unit(text + 1, length - 2) : find_unit(text, length);
}

static column_title title_before(const char *text, size_t end, const unit *stated)
{
    column_title title = {.unit = stated, .name_length = strlen(text)};
    size_t length = 0;
    for (size_t i = 0; i < end && length < TITLE_WORD_SIZE - 1; i++)
        if (isalnum((unsigned char)text[i]) || !isascii(text[i]))
            title.word[length++] = (char)tolower((unsigned char)text[i]);
    return title;
}

column_title column_title_read(const char *text)
{
    size_t length = strlen(text), start = length, rank;
    column_title whole = title_before(text, length, NULL);
    if (title_signal(&whole, &rank))
        return whole;
    bool has_brackets = length && strchr(")]", text[length - 1]);
    while (start && !strchr(has_brackets ? "([" : "_ -", text[start - 1]))
        start--;
    const unit *stated = start > 1 ? find_unit(text + start, length - start - has_brackets) : NULL;
    if (!stated)
        return whole;
    column_title title = title_before(text, start, stated);
    if (has_brackets)
        for (title.name_length = start - 1;
             title.name_length > 1 && text[title.name_length - 1] == ' ';)
            title.name_length--;
    return title;
}

size_t title_rank_among(const column_title *self, const char *words)
{
    return rank_among(self->word, strlen(self->word), words);
}

const well_known_signal *title_signal(const column_title *self, size_t *rank)
{
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if ((*rank = title_rank_among(self, ALIASES[i].titles)))
            return well_known_find(ALIASES[i].signal);
    return NULL;
}

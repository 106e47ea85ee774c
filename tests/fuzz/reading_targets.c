/* What users and vehicles give the decoder: DBC files, logs of every format, and NMEA. */
#include "common/decode/decoder.h"
#include "common/decode/recording.h"
#include "common/signal/text.h"
#include "tests/fuzz/targets.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const char DBC[] =
    "BO_ 2566841342 Long: 10 Ecu\n"
    " SG_ Page M : 0|8@1+ (1,0) [0|255] \"\" Gw\n"
    " SG_ Inner m1M : 15|4@0+ (1,0) [0|0] \"\" Gw\n"
    " SG_ Level m2 : 16|32@1- (0.5,-40) [-40|87.5] \"\xC2\xB0\" Gw\n"
    "CM_ SG_ 2566841342 Level \"two\nlines\";\n"
    "BA_DEF_ BO_ \"VFrameFormat\" ENUM \"StandardCAN\",\"J1939PG\";\n"
    "BA_ \"VFrameFormat\" BO_ 2566841342 1;\n"
    "BA_ \"SystemSignalLongSymbol\" SG_ 2566841342 Level \"FuelLevel\";\n"
    "VAL_TABLE_ T 0 \"off\" -1 \"on\";\nVAL_ 2566841342 Inner T;\nVAL_ 2566841342 Page 1 \"a\";\n"
    "SIG_VALTYPE_ 2566841342 Level : 1;\nSG_MUL_VAL_ 2566841342 Level Inner 1-2, 4-4;\n";

static const char *const LOGS[] = {
    "(1.0) can0 1CECFF00#200A0002FFCAFE00\n(1.1) can0 1CEBFF00#0104FF640001016E\n"
    "(1.2) can0 1CEBFF00#02000001FFFFFFFF\n(1.3) can0 7E8#100D410C1AF800BE\n"
    "(1.4) can0 7E8#211FA8130D322FFF\n(1.5) can0 7E8##10643020301417100\n",
    " (000.000000)  can0  RX - -  7E8   [8]  05 62 F4 0C 1A F8 00 00\n"
    " (000.100000)  can0  18FEF100  [08]  FF 00 32 FF FF FF FF FF\n",
    "date Sat Sep 30 10:06:13.191 pm 2017\nbase hex  timestamps relative\n"
    " 2.501000 1  7E8  Rx d 4 03 41 0D 32\n 3.0 CANFD 1 Rx 300x Name 1 0 2 2 11 C2 1 1 3000\n",
    ";$FILEVERSION=2.1\n;$STARTTIME=45244.9259\n;$COLUMNS=N,O,T,B,I,d,R,L,D\n"
    " 1 100.000 FB 1 07E8 Rx - 4 03 41 0D 32\n",
    "Time Stamp,ID,Extended,Bus,LEN,D1,D2,D3,D4\n1700000000100000,7E8,false,0,4,03,41,0D,32\n",
};

/* A header, and a stored container that holds one frame. */
static const uint8_t BLF[] = {
    'L',  'O', 'G', 'G', 72, [72] = 'L', 'O',       'B',         'J',       16,  0,   1,
    0,    80,  0,   0,   0,  10,         [96] = 48, [104] = 'L', 'O',       'B', 'J', 32,
    0,    1,   0,   48,  0,  0,          0,         1,           [136] = 1, 0,   0,   8,
    0xE8, 7,   0,   0,   3,  0x41,       0x0D,      0x32,        0,         0,   0,   0};

static const char NMEA[] = "$GPGGA,235959.50,4807.038,N,01131.000,W,1,08,0.9,-5.4,M,46.9,M,,\n"
                           "$GNRMC,000000,A,4807.038,N,01131.000,W,10.0,84.4,010324,,,A\n"
                           "$GPVTG,84.4,T,,M,10.0,N,18.5,K\n$GPZDA,000001,01,03,2024,,\n"
                           "$GNGNS,000002,4807.038,S,01131.000,E,AN,08,0.9,5.4,46.9,,\n";

typedef struct {
    int descriptor;
    char path[32];
} memory_file;

static memory_file memory_file_open(bytes content)
{
    memory_file self = {memfd_create("input", 0)};
    ssize_t written = write(self.descriptor, content.data, content.size);
    assert(written == (ssize_t)content.size);
    snprintf(self.path, sizeof self.path, "/proc/self/fd/%d", self.descriptor);
    return self;
}

/* Every measured sample must have a finite value that can be printed. */
static size_t take(decoder *decoding, const reading *input)
{
    sample_list samples = {0};
    decoder_take(decoding, input, &samples);
    for (size_t i = 0; i < samples.count; i++) {
        const sample *item = &samples.items[i];
        assert(item->signal < decoder_signals(decoding)->count);
        const signal_def *signal = &decoder_signals(decoding)->items[item->signal];
        char text[NUMBER_TEXT_SIZE];
        assert(item->quality == QUALITY_INVALID || (isfinite(signal_value(signal, item->raw)) &&
                                                    format_signal_value(signal, item->raw, text)));
    }
    free(samples.items);
    return samples.count;
}

void seed_dbc(prng *random, buffer *input)
{
    buffer_printf(input, "VERSION \"%d\"\n%s", (int)prng_between(random, 0, 99), DBC);
}

bool fuzz_dbc(bytes input)
{
    memory_file file = memory_file_open(input);
    error err;
    decoder *decoding =
        decoder_new(&(decoder_options){.dbcs = &(dbc_source){.path = file.path}, 1}, &err);
    close(file.descriptor);
    if (!decoding)
        return false;
    for (uint8_t length = 0; length <= 12; length += 3)
        take(decoding,
             &(reading){
                 READING_FRAME,
                 .frame = {
                     0, 0x18FEE3FE, FRAME_EXTENDED, length, "can0", {1, 0x20, 0xFF, 0xFF, 0x7F}}});
    decoder_free(decoding);
    return true;
}

/* Accepts what gives a sample and has no broken line. */
static bool decode_recording(const recording_options *options)
{
    error err;
    decoder *decoding =
        decoder_new(&(decoder_options){.obd = true, .j1939 = true, .gnss = true}, &err);
    recording *source = recording_open(options, &err);
    assert(decoding && source);
    size_t sample_count = 0;
    for (reading next; recording_next(source, &next, &err) == RECORDING_READING;) {
        assert(next.kind != READING_FRAME || next.frame.length <= FRAME_MAX_LENGTH);
        sample_count += take(decoding, &next);
    }
    bool accepted = sample_count && !recording_malformed(source);
    recording_close(source);
    decoder_free(decoding);
    return accepted;
}

void seed_log(prng *random, buffer *input)
{
    size_t choice = (size_t)(prng_next(random) % (COUNT_OF(LOGS) + 1));
    bytes seed = choice < COUNT_OF(LOGS) ? bytes_of_text(LOGS[choice]) : (bytes){BLF, sizeof BLF};
    buffer_append(input, seed.data, seed.size);
}

bool fuzz_log(bytes input)
{
    memory_file file = memory_file_open(input);
    bool accepted = decode_recording(&(recording_options){(const char *[]){file.path}, 1});
    close(file.descriptor);
    return accepted;
}

void seed_nmea(prng *random, buffer *input)
{
    buffer_printf(input, "$GPGLL,4807.038,N,01131.000,W,2359%02d,A\n%s",
                  (int)prng_between(random, 0, 58), NMEA);
}

bool fuzz_nmea(bytes input)
{
    memory_file file = memory_file_open(input);
    bool accepted = decode_recording(&(recording_options){.nmea = file.path});
    close(file.descriptor);
    return accepted;
}

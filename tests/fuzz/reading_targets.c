/* What users and vehicles give the decoder: DBC files, logs of every format, and NMEA. */
#include "agent/source/sentence_splitter.h"
#include "common/decode/recording.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/targets.h"

#include <assert.h>
#include <endian.h>
#include <zlib.h>
#include <zstd.h>

static const char *const DBCS[] = {
    "BO_ 2566841342 Long: 10 Ecu\n"
    " SG_ Page M : 0|8@1+ (1,0) [0|255] \"\" Gw\n"
    " SG_ Inner m1M : 15|4@0+ (1,0) [0|0] \"\" Gw\n"
    " SG_ Level m2 : 16|32@1- (0.5,-40) [-40|87.5] \"\xC2\xB0\" Gw\n"
    "CM_ SG_ 2566841342 Level \"two\nlines\";\n"
    "BA_DEF_ BO_ \"VFrameFormat\" ENUM \"StandardCAN\",\"J1939PG\";\n"
    "BA_ \"VFrameFormat\" BO_ 2566841342 1;\n"
    "BA_ \"SystemSignalLongSymbol\" SG_ 2566841342 Level \"FuelLevel\";\n"
    "VAL_TABLE_ T 0 \"off\" -1 \"on\";\nVAL_ 2566841342 Inner T;\nVAL_ 2566841342 Page 1 \"a\";\n"
    "SIG_VALTYPE_ 2566841342 Level : 1;\nSG_MUL_VAL_ 2566841342 Level Inner 1-2, 4-4;\n",
    "NS_ :\n\tCM_\n\tBA_\n\nBS_:\nBU_: Ecu Gw\n// a remark\nBO_ 256 Wide: 64 Ecu\n"
    " SG_ Count : 0|64@1+ (1,0) [0|1.8e19] \"\" Gw,Ecu\n"
    " SG_ Real : 71|64@0- (1e-3,.5) [0|0] \"V\" Gw\n"
    "BO_ 3221225472 VECTOR__INDEPENDENT_SIG_MSG: 0 Vector__XXX\nBO_TX_BU_ 256 : Ecu,Gw;\n"
    "BA_DEF_ BO_ \"GenMsgCycleTime\" INT 0 65535;\nBA_DEF_DEF_ \"GenMsgCycleTime\" 100;\n"
    "BA_ \"GenMsgCycleTime\" BO_ 256 20;\nBA_ \"ProtocolType\" \"J1939\";\n"
    "BA_ \"SystemMessageLongSymbol\" BO_ 256 \"WideOne\";\nSIG_VALTYPE_ 256 Real : 2;\n",
    "BO_ 257 Body: 8 Ecu\r\n SG_ Door : 0|1@1+ (1,0) [0|1] \"\" Gw\r\n"
    " SG_ Crc : 56|8@1+ (1,0) [0|255] \"\" Gw\r\n SG_ Speed : 15|12@0+ (0.1,0) [0|409] \"km/h\" "
    "Gw\r\n"
    "EV_ Lamp: 0 [0|1] \"\" 0 1 DUMMY_NODE_VECTOR0 Gw;\r\nCM_ \"a \\\"b\\\"\";\r\n"
    "VAL_ 257 Speed 4095 \"SNA\" 4094 \"Error\";\r\nSIG_GROUP_ 257 All 1 : Door Crc;\r\n",
};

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
    " (2024-02-29 23:59:59.750000)  can0  7E8   [4]  03 41 0D 32   '.A.2'\n"
    " (2024-03-01 00:00:00.000000)  can0  123   [2]  remote request\n",
    "(1.0) can0 7E8#03410D3200000000_C\n(1.1) can0 123#R2\n(1.2) can0 20000004#0004000000000000\n",
    "date Sat Sep 30 22:06:13 2017\nbase dec  timestamps absolute\nBegin Triggerblock\n"
    " 1.0 1  2024  Rx d 4 3 65 13 50\n 1.1 1  291x  Tx r 2\n 1.2 1  ErrorFrame\nEnd TriggerBlock\n",
    ";$FILEVERSION=1.1\n;$STARTTIME=45244.9259\n 1) 100.0 Rx 07E8 4 03 41 0D 32\n"
    " 2) 101.0 Rx 0123 2 RTR\n",
    ";$FILEVERSION=1.3\n;$STARTTIME=45244.9259\n 1) 100.0 1 Rx 07E8 - 4 03 41 0D 32\n",
    ";$FILEVERSION=2.0\n;$STARTTIME=45244.9259\n;$COLUMNS=N,O,T,I,d,l,D\n"
    " 1 100.000 DT 07E8 Rx 4 03 41 0D 32\n 2 101.000 RR 0123 Rx 2\n",
    "Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3,D4\n1000,000007E8,false,Rx,0,4,03,41,0D,32,\n",
};

static const char NMEA[] = "$GPGGA,235959.50,4807.038,N,01131.000,W,1,08,0.9,-5.4,M,46.9,M,,\n"
                           "$GNRMC,000000,A,4807.038,N,01131.000,W,10.0,84.4,010324,,,A\n"
                           "$GPVTG,84.4,T,,M,10.0,N,18.5,K\n$GPZDA,000001,01,03,2024,,\n"
                           "$GNGNS,000002,4807.038,S,01131.000,E,AN,08,0.9,5.4,46.9,,\n";

void seed_dbc(unsigned seed, buffer *input)
{
    buffer_printf(input, "VERSION \"\"\n%s", DBCS[seed % COUNT_OF(DBCS)]);
}

static bool decode_with_dbc(bytes input, char *encoding)
{
    static const uint32_t IDS[] = {0x18FEE3FE, 0x18FEE300, 0x100, 0x101};
    dbc_source source = {.path = (char *)memory_file(input), .encoding = encoding};
    decoder *decoding = decoder_new(&(decoder_options){&source, 1}, &(error){0});
    if (!decoding)
        return false;
    for (unsigned i = 0; i < 5 * COUNT_OF(IDS); i++) {
        uint32_t id = IDS[i % COUNT_OF(IDS)];
        bus_frame frame = {0,
                           id,
                           id > STANDARD_ID_MAX ? FRAME_EXTENDED : 0,
                           (uint8_t[]){0, 3, 8, 12, 64}[i % 5],
                           "can0",
                           {1, 0x20, 0xFF, 0xFF, 0x7F}};
        decode_checked(decoding, &(reading){READING_FRAME, .frame = frame});
    }
    decoder_free(decoding);
    return true;
}

bool fuzz_dbc(bytes input)
{
    return decode_with_dbc(input, NULL);
}

void seed_encoded_dbc(unsigned seed, buffer *input)
{
    seed_dbc(seed, input);
}

bool fuzz_encoded_dbc(bytes input)
{
    return decode_with_dbc(input, "windows-1252");
}

/* Accepts what gives a sample and has no broken line. */
static bool decode_recording(const recording_options *options)
{
    error err;
    decoder *decoding =
        decoder_new(&(decoder_options){.obd = !options->nmea, .gnss = options->nmea != NULL}, &err);
    recording *source = recording_open(options, &err);
    assert(decoding && source);
    size_t sample_count = 0;
    for (reading next; recording_next(source, &next, &err) == RECORDING_READING;) {
        assert(next.kind != READING_FRAME || next.frame.length <= FRAME_MAX_LENGTH);
        sample_count += decode_checked(decoding, &next);
    }
    bool accepted = sample_count && !recording_malformed(source);
    recording_close(source);
    decoder_free(decoding);
    return accepted;
}

static void put_number(buffer *out, size_t at, size_t value)
{
    uint32_t little = htole32((uint32_t)value);
    memcpy(out->data + at, &little, sizeof little);
}

static size_t append_blf_object(buffer *out, uint32_t type, uint8_t header_size, size_t size)
{
    size_t start = out->size;
    memcpy(memset(buffer_extend(out, size), 0, size), "LOBJ\0\0\1", 7);
    out->data[start + 4] = header_size;
    put_number(out, start + 8, size);
    put_number(out, start + 12, type);
    return start + header_size;
}

/* A header, then a container with an OBD-II reply and an empty object of another type. */
static void append_blf(unsigned seed, buffer *out)
{
    static const uint32_t OTHER_TYPES[] = {73, 86, 100, 101};
    buffer objects = {0};
    size_t body = append_blf_object(&objects, 1, 32, 48);
    memcpy(objects.data + body, "\1\0\0\x08\xE8\7\0\0\3\x41\x0D\x32", 12);
    append_blf_object(&objects, OTHER_TYPES[seed % COUNT_OF(OTHER_TYPES)], 32, 136);
    uint8_t packed[256];
    uLongf size = sizeof packed;
    bool is_packed = seed % 3 == 0 && compress(packed, &size, objects.data, objects.size) == Z_OK;
    bytes content = is_packed ? (bytes){packed, size} : buffer_bytes(&objects);
    buffer_append(out, (uint8_t[72]){'L', 'O', 'G', 'G', 72}, 72);
    body = append_blf_object(out, 10, 16, 32 + content.size);
    out->data[body] = is_packed ? 2 : 0;
    put_number(out, body + 8, objects.size);
    memcpy(out->data + body + 16, content.data, content.size);
    buffer_free(&objects);
}

void seed_log(unsigned seed, buffer *input)
{
    if (seed < COUNT_OF(LOGS))
        buffer_printf(input, "%s", LOGS[seed]);
    else
        append_blf(seed, input);
}

bool fuzz_log(bytes input)
{
    return decode_recording(&(recording_options){(const char *[]){memory_file(input)}, 1});
}

void seed_compressed_log(unsigned seed, buffer *input)
{
    bytes text = bytes_of_text(LOGS[seed / 2 % 2]);
    uint8_t packed[512];
    z_stream gzip = {(Bytef *)text.data, (uInt)text.size, 0, packed, sizeof packed};
    deflateInit2(&gzip, 1, Z_DEFLATED, MAX_WBITS + 16, 1, Z_DEFAULT_STRATEGY);
    deflate(&gzip, Z_FINISH);
    deflateEnd(&gzip);
    buffer_append(input, packed,
                  seed % 2 ? gzip.total_out
                           : ZSTD_compress(packed, sizeof packed, text.data, text.size, 1));
}

bool fuzz_compressed_log(bytes input)
{
    return fuzz_log(input);
}

void seed_nmea_log(unsigned seed, buffer *input)
{
    buffer_printf(input, "$GPGLL,4807.038,N,01131.000,W,2359%02u,A\n%s", seed % 2 * 58, NMEA);
}

bool fuzz_nmea_log(bytes input)
{
    return decode_recording(&(recording_options){.nmea = memory_file(input)});
}

void seed_nmea_stream(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s\r\n%s", seed % 2 ? "\xB5\x62\1\7" : "{\"class\":\"TPV\"}", NMEA);
}

/* As from a receiver's serial port. */
bool fuzz_nmea_stream(bytes input)
{
    decoder *decoding = decoder_new(&(decoder_options){.gnss = true}, &(error){0});
    sentence_splitter splitter = {0};
    size_t sample_count = 0;
    for (size_t i = 0; i < input.size; i++) {
        if (!sentence_splitter_take(&splitter, (char)input.data[i]))
            continue;
        reading next = {READING_SENTENCE, .sentence = {(int64_t)i * 1000}};
        memcpy(next.sentence.text, splitter.text, SENTENCE_SIZE);
        sample_count += decode_checked(decoding, &next);
    }
    bool accepted = sample_count && !decoder_count(decoding).sentences_malformed;
    decoder_free(decoding);
    return accepted;
}

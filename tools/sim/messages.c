#include "tools/sim/messages.h"

/* clang-format off */
const sim_message SIM_MESSAGES[SIM_MESSAGE_COUNT] = {
    {"Wheels", "Brakes", 0x0B4, 4, 10, .big_endian = true, .fields = {
        {"Speed", SIM_SPEED, 6},
        {"Counter", FIELD_COUNTER, 19},
        {"Checksum", FIELD_CHECKSUM, 31}}},
    {"Engine", "Powertrain", 0x120, 8, 50, .fields = {
        {"Rpm", SIM_RPM, 0},
        {"Throttle", SIM_THROTTLE, 16},
        {"FuelRate", SIM_FUEL_RATE, 24},
        {"Gear", SIM_GEAR, 37},
        {"Counter", FIELD_COUNTER, 52},
        {"Checksum", FIELD_CHECKSUM, 56}}},
    {"Motion", "Brakes", 0x1C4, 5, 100, .big_endian = true, .fields = {
        {"AccelX", SIM_ACCEL_X, 7},
        {"AccelY", SIM_ACCEL_Y, 11},
        {"Counter", FIELD_COUNTER, 31},
        {"Checksum", FIELD_CHECKSUM, 39}}},
    {"Body", "Cabin", 0x2F0, 2, 500, .big_endian = true, .always_on = true, .fields = {
        {"Ignition", SIM_IGNITION, 7},
        {"Occupied", SIM_OCCUPIED, 5},
        {"Battery", SIM_BATTERY, 0}}},
    {"Cluster", "Cabin", 0x3D0, 8, 200, .page_count = 3, .fields = {
        {"Page", FIELD_PAGE, 0},
        {"Odometer", SIM_ODOMETER, 4, 1},
        {"FuelLevel", SIM_FUEL_LEVEL, 32, 1},
        {"Coolant", SIM_COOLANT, 8, 2},
        {"EngineHours", SIM_ENGINE_HOURS, 16, 2},
        {"FuelUsed", SIM_FUEL_USED, 8, 3}}},
    {"Position", "Receiver", 0x18FF1080, 8, 200, .always_on = true, .fields = {
        {"Latitude", SIM_LAT, 0},
        {"Longitude", SIM_LON, 28}}},
    {"Course", "Receiver", 0x18FF1180, 5, 1000, .always_on = true, .fields = {
        {"Heading", SIM_HEADING, 0},
        {"Speed", SIM_GNSS_SPEED, 12},
        {"Altitude", SIM_ALTITUDE, 24}}},
};
/* clang-format on */

const signal_def *sim_field_signal(const sim_field *field)
{
    static const signal_def nibble = {.unit = "", .factor = 1, .bits = 4};
    static const signal_def byte = {.unit = "", .factor = 1, .bits = 8};
    if (field->content < SIM_SIGNAL_COUNT)
        return &SIM_SIGNALS[field->content];
    return field->content == FIELD_CHECKSUM ? &byte : &nibble;
}

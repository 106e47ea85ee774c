#include "common/decode/ecu_reports.h"

#include "common/base/clock.h"
#include "common/can/frame.h"
#include "common/can/j1939.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { ECU_NAME_SIZE = 12, MIN_VIN_LENGTH = 11 };

struct reported_codes {
    char interface[INTERFACE_NAME_SIZE];
    char ecu[ECU_NAME_SIZE];
    code_status status;
    code_list codes;
    int64_t told_us; /* when all of them last appeared */
};

void ecu_reports_free(ecu_reports *self)
{
    for (size_t i = 0; i < self->lists.count; i++)
        free(self->lists.items[i]);
    free(self->lists.items);
}

static bool code_list_has(const code_list *self, uint32_t code)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i] == code)
            return true;
    return false;
}

void code_list_add(code_list *self, uint32_t code)
{
    if (code && self->count < MAX_CODES_IN_LIST && !code_list_has(self, code))
        self->items[self->count++] = code;
}

/* In hex: a J1939 source address, or the identifier that a diagnostic reply has. */
static void name_ecu(const bus_message *message, char name[ECU_NAME_SIZE])
{
    bool is_j1939 = message->is_extended && !j1939_has_destination(j1939_pgn(message->id));
    snprintf(name, ECU_NAME_SIZE, "%02X", is_j1939 ? j1939_source(message->id) : message->id);
}

static void report_change(const reported_codes *list, uint32_t code, const char *state,
                          decoder_output *output)
{
    static const char *const STATUSES[] = {"stored", "pending", "active"};
    char text[24];
    if (list->status == CODES_ACTIVE)
        snprintf(text, sizeof text, "SPN %u FMI %u", code >> 5, code & 31);
    else
        snprintf(text, sizeof text, "%c%04X", "PCBU"[code >> 14 & 3], code & 0x3FFF);
    output_event(output, (vehicle_event){.type = "trouble_code",
                                         .fields = {{"code", text},
                                                    {"state", state},
                                                    {"status", STATUSES[list->status]},
                                                    {"ecu", list->ecu}}});
}

static reported_codes *find_list(ecu_reports *self, const reported_codes *like)
{
    for (size_t i = 0; i < self->lists.count; i++) {
        reported_codes *list = self->lists.items[i];
        if (list->status == like->status && strcmp(list->ecu, like->ecu) == 0 &&
            strcmp(list->interface, like->interface) == 0)
            return list;
    }
    return NULL;
}

void ecu_reports_codes(ecu_reports *self, const bus_message *message, code_status status,
                       const code_list *codes, decoder_output *output)
{
    reported_codes fresh = {.status = status, .told_us = output->time_us};
    snprintf(fresh.interface, sizeof fresh.interface, "%s", message->interface);
    name_ecu(message, fresh.ecu);
    reported_codes *list = find_list(self, &fresh);
    if (!list) {
        if (!codes->count || self->lists.count == MAX_CODE_LISTS)
            return;
        list = memory_copy(&fresh, sizeof fresh);
        array_push(&self->lists, list);
    }
    for (size_t i = 0; i < list->codes.count; i++)
        if (!code_list_has(codes, list->codes.items[i]))
            report_change(list, list->codes.items[i], "cleared", output);
    bool tells_all = output->time_us - list->told_us >= DAY_US;
    if (tells_all || list->codes.count == 0)
        list->told_us = output->time_us;
    for (size_t i = 0; i < codes->count; i++)
        if (tells_all || !code_list_has(&list->codes, codes->items[i]))
            report_change(list, codes->items[i], "appeared", output);
    list->codes = *codes;
}

static bool is_padding(uint8_t byte)
{
    return byte <= ' ' || byte == 0xFF;
}

static bool read_vin(bytes text, char vin[MAX_VIN_LENGTH + 1])
{
    const uint8_t *at = text.data, *end = text.data + text.size;
    while (at < end && is_padding(*at))
        at++;
    size_t length = 0;
    while (at < end && length < MAX_VIN_LENGTH && isalnum(*at))
        vin[length++] = (char)*at++;
    vin[length] = '\0';
    while (at < end && is_padding(*at))
        at++;
    return length >= MIN_VIN_LENGTH && (at == end || *at == '*'); /* J1939 ends it with a star */
}

void ecu_reports_vin(ecu_reports *self, const bus_message *message, bytes text,
                     decoder_output *output)
{
    char vin[MAX_VIN_LENGTH + 1], ecu[ECU_NAME_SIZE];
    if (!read_vin(text, vin))
        return;
    for (size_t i = 0; i < VINS_REMEMBERED; i++)
        if (strcmp(self->vins[i], vin) == 0)
            return;
    memcpy(self->vins[self->vin_count++ % VINS_REMEMBERED], vin, sizeof vin);
    name_ecu(message, ecu);
    output_event(output, (vehicle_event){.type = "vin", .fields = {{"vin", vin}, {"ecu", ecu}}});
}

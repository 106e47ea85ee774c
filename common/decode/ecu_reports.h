/* Turns what ECUs say again and again into events, when it changes.
 *
 *   trouble_code   code (P0301, or SPN 100 FMI 1), state (appeared, cleared),
 *                  status (stored, pending, active), ecu
 *   vin            vin, ecu
 *
 * A code that stays appears again each day, so one that was cleared unseen can be told from it.
 */
#pragma once

#include "common/decode/bus_message.h"
#include "common/decode/output.h"

enum { MAX_CODE_LISTS = 128, MAX_CODES_IN_LIST = 128, MAX_VIN_LENGTH = 24, VINS_REMEMBERED = 4 };

typedef enum { CODES_STORED, CODES_PENDING, CODES_ACTIVE } code_status;

/* OBD-II's two bytes; for J1939's active codes, the SPN above five bits of FMI. */
typedef struct {
    uint32_t items[MAX_CODES_IN_LIST];
    size_t count;
} code_list;

typedef struct reported_codes reported_codes;

/* Starts zeroed. */
typedef struct {
    ARRAY(reported_codes *) lists; /* one for each interface, ECU and status that had a code */
    char vins[VINS_REMEMBERED][MAX_VIN_LENGTH + 1];
    size_t vin_count;
} ecu_reports;

void ecu_reports_free(ecu_reports *self);

/* Unless it is 0, is there already, or the list is full. */
void code_list_add(code_list *self, uint32_t code);

/* `codes` are all that the sender of `message` now has with this status. */
void ecu_reports_codes(ecu_reports *self, const bus_message *message, code_status status,
                       const code_list *codes, decoder_output *output);
/* Ignores padding, and a `text` that cannot be a VIN. */
void ecu_reports_vin(ecu_reports *self, const bus_message *message, bytes text,
                     decoder_output *output);

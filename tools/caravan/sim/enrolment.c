#include "tools/caravan/sim/enrolment.h"

#include "common/cli/progress.h"

#include <inttypes.h>
#include <stdio.h>

enum { VEHICLES_PER_CALL = 2000 };

static json_t *describe(const char *prefix, uint32_t models, uint32_t first, uint32_t count,
                        credentials *vehicles)
{
    json_t *list = json_array();
    for (uint32_t i = first; i < first + count; i++) {
        snprintf(vehicles[i].name, sizeof vehicles[i].name, "%s-%" PRIu32, prefix, i + 1);
        json_t *model = models > 1 ? json_sprintf("Simulated van %" PRIu32, i % models + 1)
                                   : json_string("Simulated van");
        json_array_append_new(list, json_pack("{s:s, s:o, s:[s]}", "name", vehicles[i].name,
                                              "model", model, "groups", prefix));
    }
    return json_pack("{s:o}", "vehicles", list);
}

static bool read_credentials(json_t *enrolled, credentials *vehicle, endpoint *address, error *err)
{
    const char *key_name = NULL, *key = NULL, *server = NULL;
    json_int_t generation = 0;
    if (json_unpack(enrolled, "{s:s, s:I, s:s, s:s}", "key_name", &key_name, "key_generation",
                    &generation, "key", &key, "server", &server) != 0 ||
        !hex_parse(key, vehicle->key, sizeof vehicle->key, &vehicle->key_size))
        return error_set(err, "%s has no key, as after a revoke; --prefix names another fleet",
                         vehicle->name);
    snprintf(vehicle->identity, sizeof vehicle->identity, "%s:%" JSON_INTEGER_FORMAT, key_name,
             generation);
    return parse_endpoint(server, "coaps://", COAPS_PORT, address, err);
}

credentials *enrol_fleet(client *api, const char *prefix, uint32_t count, uint32_t models,
                         endpoint *address, error *err)
{
    credentials *vehicles = memory_new(count, sizeof *vehicles);
    buffer path = {0};
    url_path(&path, "/vehicles");
    progress line = {0};
    bool ok = true;
    for (uint32_t first = 0; ok && first < count; first += VEHICLES_PER_CALL) {
        uint32_t batch = MIN(count - first, VEHICLES_PER_CALL);
        json_t *answer = client_call(api, "POST", buffer_text(&path),
                                     describe(prefix, models, first, batch, vehicles), err);
        ok = answer != NULL;
        for (uint32_t i = 0; ok && i < batch; i++)
            ok = read_credentials(json_array_get(json_object_get(answer, "vehicles"), i),
                                  &vehicles[first + i], address, err);
        json_decref(answer);
        if (progress_due(&line))
            progress_show(&line, "enrolled %" PRIu32 " of %" PRIu32, first + batch, count);
    }
    progress_clear(&line);
    buffer_free(&path);
    if (ok)
        return vehicles;
    free(vehicles);
    return NULL;
}

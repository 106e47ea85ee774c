/* Serves the files in openapi/, merged into one document. */
#include "common/version.h"
#include "server/api/routes.h"

/* clang-format off */
#define PARTS(PART) \
    PART(server) \
    PART(monitor) \
    PART(console) \
    PART(fleet) \
    PART(import) \
    PART(people) \
    PART(posts) \
    PART(data) \
    PART(results) \
    PART(sinks) \
    PART(tracking) \
    PART(quality) \
    PART(orders) \
    PART(queries) \
    PART(driving) \
    PART(fences) \
    PART(demand) \
    /* end */
/* clang-format on */

#define EMBED(name)                                                                                \
    extern const char openapi_##name[];                                                            \
    __asm__(".pushsection .rodata\nopenapi_" #name ":\n"                                           \
            ".incbin \"server/api/openapi/" #name ".json\"\n.byte 0\n.popsection");
PARTS(EMBED)

#define PART_TEXT(name) openapi_##name,

void route_openapi(request *call)
{
    const char *const texts[] = {PARTS(PART_TEXT)};
    json_t *document = json_object();
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_t *part = json_loads(texts[i], JSON_REJECT_DUPLICATES, NULL);
        json_object_update_recursive(document, part);
        json_decref(part);
    }
    json_object_set_new(json_object_get(document, "info"), "version", json_string(CARAVAN_VERSION));
    reply_json(call, HTTP_OK, document);
}

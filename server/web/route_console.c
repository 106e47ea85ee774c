/* Serves the console's files, which tools/make/web.mk builds and this file embeds. */
#include "common/base/hash.h"
#include "server/api/routes.h"

#include <stdio.h>
#include <string.h>

/* FILE(symbol, name, the form that is sent where gzip is accepted, content type) */
/* clang-format off */
#define FILES(FILE) \
    FILE(page, "index.html", ".gz", "text/html; charset=utf-8") \
    FILE(script, "app.js", ".gz", "text/javascript; charset=utf-8") \
    FILE(style, "app.css", ".gz", "text/css; charset=utf-8") \
    FILE(icon, "icon.svg", ".gz", "image/svg+xml") \
    FILE(world, "world.json", ".gz", "application/json") \
    FILE(font, "inter.woff2", "", "font/woff2")
/* clang-format on */

#define EMBED_AS(symbol, file)                                                                     \
    extern const uint8_t web_##symbol[], web_##symbol##_end[];                                     \
    __asm__(".pushsection .rodata\nweb_" #symbol ":\n.incbin \"build/web/" file "\"\n"             \
            "web_" #symbol "_end:\n.popsection");
#define EMBED(symbol, name, suffix, type)                                                          \
    EMBED_AS(symbol, name) EMBED_AS(symbol##_packed, name suffix)
FILES(EMBED)

typedef struct {
    const char *name, *type;
    bool is_gzipped;
    const uint8_t *plain, *plain_end, *packed, *packed_end;
} web_file;

#define FILE_ROW(symbol, name, suffix, type)                                                       \
    {name,                                                                                         \
     type,                                                                                         \
     sizeof(suffix) > 1,                                                                           \
     web_##symbol,                                                                                 \
     web_##symbol##_end,                                                                           \
     web_##symbol##_packed,                                                                        \
     web_##symbol##_packed_end},
static const web_file TABLE[] = {FILES(FILE_ROW)};

static void add_policy(request *call)
{
    char *policy = text_format(
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types default; img-src 'self' data: %s",
        request_services(call)->console->tile_origin);
    reply_header(call, "Content-Security-Policy", policy);
    reply_header(call, "Cross-Origin-Opener-Policy", "same-origin");
    reply_header(call, "Referrer-Policy", "strict-origin"); /* tile servers want the origin */
    free(policy);
}

static void serve(request *call, const web_file *file)
{
    bytes plain = {file->plain, (size_t)(file->plain_end - file->plain)};
    bytes packed = {file->packed, (size_t)(file->packed_end - file->packed)};
    const char *accepted = request_header(call, "Accept-Encoding");
    bool gzip = file->is_gzipped && accepted && strstr(accepted, "gzip");

    content_hash hash = hash_bytes(packed);
    char digits[HASH_TEXT_SIZE], tag[HASH_TEXT_SIZE + 4];
    hex_format(hash_view(&hash), digits);
    snprintf(tag, sizeof tag, "W/\"%s\"", digits);

    reply_constant(call, file->type, gzip ? packed : plain, tag);
    if (gzip)
        reply_header(call, "Content-Encoding", "gzip");
    reply_header(call, "Vary", "Accept-Encoding");
    add_policy(call);
}

void route_console_page(request *call)
{
    serve(call, &TABLE[0]);
}

void route_console_file(request *call)
{
    const char *name = request_path(call, "file");
    for (const web_file *file = TABLE + 1; file < TABLE + COUNT_OF(TABLE); file++) {
        if (strcmp(file->name, name) == 0) {
            serve(call, file);
            return;
        }
    }
    reply_error(call, HTTP_NOT_FOUND, "the console has no file %.200s", name);
}

#include "tools/caravan/decode_flags.h"

decoder *decode_flags_open(const decode_flags *self, event_sink events, error *err)
{
    dbc_source *sources = memory_new(self->dbcs.count + 1, sizeof *sources);
    for (size_t i = 0; i < self->dbcs.count; i++) {
        sources[i] = dbc_source_parse(self->dbcs.items[i]);
        sources[i].encoding = self->encoding ? text_copy(self->encoding) : NULL;
    }
    decoder *opened = decoder_new(&(decoder_options){.dbcs = sources,
                                                     .dbc_count = self->dbcs.count,
                                                     .obd = self->obd,
                                                     .j1939 = self->j1939 || !self->dbcs.count,
                                                     .gnss = self->nmea != NULL,
                                                     .events = events},
                                  err);
    for (size_t i = 0; i < self->dbcs.count; i++)
        dbc_source_free(&sources[i]);
    free(sources);
    return opened;
}

#include "common/codec/frame_model.h"
_Static_assert(sizeof(frame_model) + MIXER_MAX_SIZE < 4 << 20, "as the header says");

frame_model *frame_model_new(int64_t origin)
{
    frame_model *self = memory_new(1, sizeof *self);
    self->mixer = mixer_new();
    self->time = (uint64_t)origin;
    self->grid = time_grid_start(self->time);
    return self;
}

void frame_model_free(frame_model *self)
{
    if (self)
        free(self->mixer);
    free(self);
}

mixer *frame_model_mixer(frame_model *self)
{
    return self->mixer;
}

bool code_frame(range_coder *coder, frame_model *self, bus_frame *frame)
{
    if (coder->reading)
        *frame = (bus_frame){0};
    stream *own = code_stream(coder, self, frame);
    if (!own)
        return false;
    code_frame_time(coder, self, own, frame);
    if (!(frame->flags & FRAME_REMOTE))
        code_payload(coder, self, own, frame);
    note_stream(self, own);
    return true;
}

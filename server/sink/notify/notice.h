/* A message for people. */
#pragma once

#include "common/base/buffer.h"

/* Starts zeroed. */
typedef struct notice {
    buffer subject, text;
    buffer file_name, file; /* a CSV file to attach, or empty */
    bool is_test;
} notice;

static inline void notice_free(notice *self)
{
    buffer_free(&self->subject);
    buffer_free(&self->text);
    buffer_free(&self->file_name);
    buffer_free(&self->file);
}

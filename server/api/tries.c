#include "server/api/tries.h"

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/memory.h"

#include <pthread.h>
#include <string.h>

/* Addresses that share a slot share its count, so that no flood of them can wipe one. */
enum { ADDRESS_SLOTS = 1024, RIGHT_SLOTS = 8192 };

typedef struct {
    int64_t ends_us;
    size_t count;
    uint64_t secrets[TRIES_LIMIT];
} wrong_tries;

struct tries {
    pthread_mutex_t lock;
    wrong_tries wrong[ADDRESS_SLOTS];
    uint64_t right[RIGHT_SLOTS];
};

static uint64_t digest(bytes content)
{
    uint64_t value = 0;
    content_hash hash = hash_bytes(content);
    memcpy(&value, hash.data, sizeof value);
    return value;
}

tries *tries_new(void)
{
    tries *self = memory_new(1, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void tries_free(tries *self)
{
    pthread_mutex_destroy(&self->lock);
    free(self);
}

int64_t tries_wait_us(tries *self, bytes address, const char *secret, int64_t now_us)
{
    const wrong_tries *wrong = &self->wrong[digest(address) % ADDRESS_SLOTS];
    uint64_t key = digest(bytes_of_text(secret));
    pthread_mutex_lock(&self->lock);
    bool barred = wrong->count == TRIES_LIMIT && self->right[key % RIGHT_SLOTS] != key;
    int64_t wait_us = barred ? MAX(wrong->ends_us - now_us, 0) : 0;
    pthread_mutex_unlock(&self->lock);
    return wait_us;
}

void tries_note_right(tries *self, const char *secret)
{
    uint64_t key = digest(bytes_of_text(secret));
    pthread_mutex_lock(&self->lock);
    self->right[key % RIGHT_SLOTS] = key;
    pthread_mutex_unlock(&self->lock);
}

void tries_note_wrong(tries *self, bytes address, const char *secret, int64_t now_us)
{
    wrong_tries *wrong = &self->wrong[digest(address) % ADDRESS_SLOTS];
    uint64_t key = digest(bytes_of_text(secret));
    pthread_mutex_lock(&self->lock);
    if (now_us >= wrong->ends_us)
        *wrong = (wrong_tries){.ends_us = now_us + TRIES_WINDOW_S * SECOND_US};
    size_t at = 0;
    while (at < wrong->count && wrong->secrets[at] != key)
        at++;
    if (at == wrong->count && at < TRIES_LIMIT)
        wrong->secrets[wrong->count++] = key;
    pthread_mutex_unlock(&self->lock);
}

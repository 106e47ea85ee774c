#include "server/stream/shelf.h"

#include "server/stream/repair/role.h"
#include <endian.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <string.h>

typedef struct {
    shelved view; /* zeroed while it is only on disk */
    content_hash hash;
    _Atomic size_t users;
    bool was_taken; /* since the last tidying */
} slot;

struct shelf {
    pthread_mutex_t lock; /* never held during I/O */
    void *slots;          /* a tsearch tree */
    _Atomic size_t count, added;
};

static int compare_slots(const void *a, const void *b)
{
    return memcmp(&((const slot *)a)->hash, &((const slot *)b)->hash, sizeof(content_hash));
}

static slot *find_slot(shelf *self, const content_hash *hash)
{
    slot **found = tfind(&(slot){.hash = *hash}, &self->slots, compare_slots);
    return found ? *found : NULL;
}

static void add_slot(shelf *self, const content_hash *hash)
{
    pthread_mutex_lock(&self->lock);
    if (!find_slot(self, hash)) {
        if (!tsearch(memory_copy(&(slot){.hash = *hash}, sizeof(slot)), &self->slots,
                     compare_slots))
            abort();
        self->count++;
    }
    pthread_mutex_unlock(&self->lock);
}

static void free_view(shelved *view)
{
    catalog_free((catalog *)view->catalog);
    free((void *)view->keys);
    free((void *)view->roles);
    *view = (shelved){0};
}

static void free_slot(void *item)
{
    free_view(&((slot *)item)->view);
    free(item);
}

bool shelf_refresh(shelf *self, history *store, error *err)
{
    hash_list hashes = {0};
    history_list_catalogs(store, &hashes);
    for (size_t i = 0; i < hashes.count; i++)
        add_slot(self, &hashes.items[i]);
    free(hashes.items);
    return history_check(store, err);
}

shelf *shelf_open(history *store, error *err)
{
    shelf *self = memory_new(1, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    if (shelf_refresh(self, store, err))
        return self;
    shelf_close(self);
    return NULL;
}

void shelf_close(shelf *self)
{
    if (!self)
        return;
    tdestroy(self->slots, free_slot);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bool shelf_has(shelf *self, const content_hash *hash)
{
    pthread_mutex_lock(&self->lock);
    bool has = find_slot(self, hash);
    pthread_mutex_unlock(&self->lock);
    return has;
}

size_t shelf_count(shelf *self)
{
    return self->count;
}

size_t shelf_count_added(shelf *self)
{
    return self->added;
}

bool shelf_add(shelf *self, history *store, bytes item, error *err)
{
    catalog *checked = catalog_from_item(item, err);
    if (!checked)
        return false;
    history_put_catalog(store, &checked->hash, item);
    if (!history_has_failed(store)) {
        add_slot(self, &checked->hash);
        self->added++;
    }
    catalog_free(checked);
    return true;
}

static uint64_t key_of(const signal_def *signal, buffer *scratch)
{
    buffer_clear(scratch);
    buffer_append(scratch, signal->name, strlen(signal->name) + 1);
    buffer_append(scratch, signal->interface, strlen(signal->interface));
    content_hash hash = hash_bytes(buffer_bytes(scratch));
    uint64_t key;
    memcpy(&key, hash.data, sizeof key);
    return le64toh(key);
}

static shelved load_view(history *store, const content_hash *hash)
{
    shelved view = {0};
    buffer scratch = {0};
    error ignored;
    if (history_get_catalog(store, hash, &scratch) &&
        !(view.catalog = catalog_from_item(buffer_bytes(&scratch), &ignored)))
        history_report_damage(store, "a catalog");
    if (view.catalog) {
        view.signals = &view.catalog->signals;
        uint64_t *keys = memory_new(view.signals->count + 1, sizeof *keys);
        uint8_t *roles = memory_new(view.signals->count + 1, sizeof *roles);
        for (size_t i = 0; i < view.signals->count; i++) {
            keys[i] = key_of(&view.signals->items[i], &scratch);
            roles[i] = (uint8_t)role_of(view.signals->items[i].name);
        }
        view.keys = keys;
        view.roles = roles;
    }
    buffer_free(&scratch);
    return view;
}

/* Another process may have added it just now. */
static void look_up(shelf *self, history *store, const content_hash *hash)
{
    buffer item = {0};
    if (history_get_catalog(store, hash, &item))
        add_slot(self, hash);
    buffer_free(&item);
}

const shelved *shelf_take(shelf *self, history *store, const content_hash *hash)
{
    if (history_has_many_writers(store) && !shelf_has(self, hash))
        look_up(self, store, hash);
    pthread_mutex_lock(&self->lock);
    slot *found = find_slot(self, hash);
    if (found && !found->view.catalog) {
        pthread_mutex_unlock(&self->lock);
        shelved view = load_view(store, hash);
        pthread_mutex_lock(&self->lock);
        if (found->view.catalog) /* another thread was first */
            free_view(&view);
        else
            found->view = view;
    }
    const shelved *taken = NULL;
    if (found && found->view.catalog) {
        found->was_taken = true;
        taken = shelf_share(&found->view);
    }
    pthread_mutex_unlock(&self->lock);
    return taken;
}

const shelved *shelf_share(const shelved *taken)
{
    ((slot *)taken)->users++;
    return taken;
}

void shelf_return(const shelved *taken)
{
    if (taken)
        ((slot *)taken)->users--;
}

static void tidy_slot(const void *node, VISIT visit, int depth)
{
    (void)depth;
    slot *item = *(slot *const *)node;
    if (visit != postorder && visit != leaf)
        return;
    if (item->users == 0 && !item->was_taken)
        free_view(&item->view);
    item->was_taken = false;
}

void shelf_tidy(shelf *self)
{
    pthread_mutex_lock(&self->lock);
    twalk(self->slots, tidy_slot);
    pthread_mutex_unlock(&self->lock);
}

#include "server/ingest/reply.h"

#include "common/base/memory.h"
#include "common/record/message.h"

enum { PIECE_FRAMING = 40, PIECE_MIN_DATA = 100 };

/* A Reply and all that it points at. Only what it points at is initialised. */
typedef struct {
    Wire__Reply reply;
    Wire__Mark marks[LANE_LIMIT], *mark_list[LANE_LIMIT];
    Wire__Welcome welcome;
    ProtobufCBinaryData lacked[RUNNING_MAX_CATALOGS];
    Wire__Pacing pacing;
    Wire__Key key;
    Wire__CaptureOrder capture;
    Wire__Piece piece;
    uint64_t runs[LANE_LIMIT][2 * MARK_MAX_GAPS];
} draft;

bool reply_questions_of(const Wire__Upload *upload, reply_questions *questions)
{
    if (!upload->hello && !upload->running && !upload->fetch && !upload->want_time)
        return false;
    *questions = (reply_questions){.protocol = upload->hello ? upload->hello->protocol : 0,
                                   .wants_time = upload->hello || upload->want_time,
                                   .wants_piece = upload->fetch != NULL};
    if (upload->fetch) {
        hash_from(from_binary(upload->fetch->hash), &questions->item); /* else no item's */
        questions->offset = upload->fetch->offset;
    }
    const Wire__Running *running = upload->running;
    for (size_t i = 0; running && i < MIN(running->n_catalogs, COUNT_OF(questions->catalogs)); i++)
        questions->catalog_count += hash_from(from_binary(running->catalogs[i]),
                                              &questions->catalogs[questions->catalog_count]);
    return true;
}

static void add_marks(draft *self, const reply_content *content)
{
    self->reply.marks = self->mark_list;
    for (unsigned lane = 0; lane < LANE_LIMIT; lane++) {
        if (!(content->lanes >> lane & 1))
            continue;
        Wire__Mark *mark = self->mark_list[self->reply.n_marks++] = &self->marks[lane];
        wire__mark__init(mark);
        mark->lane = (Wire__Lane)lane;
        mark->through = content->marks[lane].through;
        mark->runs = self->runs[lane];
        mark->n_runs = mark_lengths(&content->marks[lane], mark->runs);
        self->reply.epoch = content->other_epoch;
    }
}

static void add_answers(draft *self, const reply_content *content, const fleet_hooks *fleet)
{
    const reply_questions *asked = content->questions;
    if (asked->wants_time)
        self->reply.time_us = (uint64_t)content->utc_us;
    if (asked->protocol) {
        wire__welcome__init(self->reply.welcome = &self->welcome);
        self->welcome.protocol = MIN(asked->protocol, (uint32_t)PROTOCOL_VERSION);
        self->welcome.restored_us = (uint64_t)fleet->restored.restored_us;
        self->welcome.copied_us = (uint64_t)fleet->restored.copied_us;
    }
    self->reply.lacked_catalogs = self->lacked;
    for (size_t i = 0; i < asked->catalog_count; i++)
        if (!fleet->has_catalog(fleet->context, content->vehicle, &asked->catalogs[i]))
            self->lacked[self->reply.n_lacked_catalogs++] =
                to_binary(hash_view(&asked->catalogs[i]));
}

static void add_pacing(draft *self, pacing pace)
{
    wire__pacing__init(self->reply.pacing = &self->pacing);
    self->pacing.hold_backlog = pace.hold_backlog;
    self->pacing.hold_all = pace.hold_all;
    self->pacing.min_flush_ms = pace.min_flush_ms;
    self->pacing.pause_ms = pace.pause.ms;
    self->pacing.pause_live = pace.pause.is_for_live;
}

static void add_orders(draft *self, const link_orders *orders)
{
    if (orders->has_config)
        self->reply.config = to_binary(hash_view(&orders->config));
    if (orders->has_queries)
        self->reply.queries = to_binary(hash_view(&orders->queries));
    if (orders->next_key.generation) {
        wire__key__init(self->reply.next_key = &self->key);
        self->key.generation = orders->next_key.generation;
        self->key.secret = to_binary((bytes){orders->next_key.secret, orders->next_key.size});
    }
    if (orders->capture_id) {
        wire__capture_order__init(self->reply.capture = &self->capture);
        self->capture.id = orders->capture_id;
        self->capture.duration_s = orders->capture_duration_s;
        self->capture.ids = (char *)orders->capture_ids;
    }
}

/* Gives the size. Without any runs, a reply leaves room for a small piece. */
static size_t shorten_runs(draft *self, size_t room)
{
    size_t size, limit = 2 * MARK_MAX_GAPS;
    while ((size = wire__reply__get_packed_size(&self->reply)) > room && limit > 0) {
        limit = limit / 4 * 2;
        for (size_t i = 0; i < self->reply.n_marks; i++)
            self->mark_list[i]->n_runs = MIN(self->mark_list[i]->n_runs, limit);
    }
    return size;
}

static void add_piece(draft *self, const reply_content *content, const fleet_hooks *fleet,
                      buffer *data)
{
    size_t room = PAYLOAD_MAX_SIZE - PIECE_FRAMING;
    room -= shorten_runs(self, room - PIECE_MIN_DATA);
    const reply_questions *asked = content->questions;
    wire__piece__init(self->reply.piece = &self->piece);
    self->piece.hash = to_binary(hash_view(&asked->item));
    self->piece.offset = asked->offset;
    self->piece.total =
        fleet->read_item(fleet->context, content->vehicle, &asked->item, asked->offset, data);
    self->piece.data = to_binary((bytes){data->data, MIN(data->size, room)});
}

void reply_write(const reply_content *content, const fleet_hooks *fleet, buffer *out)
{
    draft self;
    wire__reply__init(&self.reply);
    add_marks(&self, content);
    if (content->questions)
        add_answers(&self, content, fleet);
    if (content->pace.hold_all || content->pace.hold_backlog || content->pace.min_flush_ms ||
        content->pace.pause.ms)
        add_pacing(&self, content->pace);
    if (content->orders)
        add_orders(&self, content->orders);

    buffer piece_data = {0};
    if (content->questions && content->questions->wants_piece)
        add_piece(&self, content, fleet, &piece_data);
    else
        shorten_runs(&self, PAYLOAD_MAX_SIZE);
    buffer_clear(out);
    message_append(&self.reply.base, out);
    buffer_free(&piece_data);
}

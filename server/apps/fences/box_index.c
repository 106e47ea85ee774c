#include "server/apps/fences/box_index.h"

#include "common/base/memory.h"

enum { FINEST_SHIFT = 15, SHIFT_STEP = 2, MAX_CELLS_ACROSS = 4, BUCKETS_PER_POSTING = 2 };

#define STEPS_PER_DEGREE (4294967296.0 / 360)

/* A turn is 2^32, so longitude 180 needs no case of its own. */
typedef struct {
    uint32_t start, length;
} span;

typedef struct {
    span x, y;
} patch;

/* One box in one cell. */
typedef struct {
    patch box;
    uint64_t cell;
    uint32_t item;
} posting;

struct box_index {
    size_t count;
    patch *boxes;
    uint32_t shifts; /* a bit for each grid in use */
    int bucket_bits;
    uint32_t *bucket_starts; /* in `postings` */
    posting *postings;
};

static span span_of(double low, double high)
{
    int64_t start = (int64_t)(low * STEPS_PER_DEGREE) - 1, end = (int64_t)(high * STEPS_PER_DEGREE);
    return (span){(uint32_t)start, (uint32_t)MIN(end + 1 - start, UINT32_MAX)};
}

static patch patch_of(geo_box box)
{
    return (patch){span_of(box.west, box.east), span_of(box.south, box.north)};
}

static bool holds(span self, uint32_t at)
{
    return at - self.start <= self.length;
}

static bool overlap(const patch *a, const patch *b)
{
    return (holds(a->x, b->x.start) || holds(b->x, a->x.start)) &&
           (holds(a->y, b->y.start) || holds(b->y, a->y.start));
}

static uint32_t cells_across(span self, int shift)
{
    uint64_t reach = (uint64_t)(self.start & ((1U << shift) - 1)) + self.length;
    return (uint32_t)MIN((reach >> shift) + 1, UINT64_C(1) << (32 - shift));
}

static uint64_t cell_at(uint32_t x, uint32_t y, int shift)
{
    return (uint64_t)shift << 48 | (uint64_t)(x >> shift) << 24 | y >> shift;
}

static uint64_t cell_in(const patch *box, uint32_t column, uint32_t row, int shift)
{
    return cell_at(box->x.start + (column << shift), box->y.start + (row << shift), shift);
}

static size_t bucket_of(const box_index *self, uint64_t cell)
{
    return (size_t)(cell * UINT64_C(0x9E3779B97F4A7C15) >> (64 - self->bucket_bits));
}

static int shift_for(const patch *box)
{
    int shift = FINEST_SHIFT;
    while (MAX(cells_across(box->x, shift), cells_across(box->y, shift)) > MAX_CELLS_ACROSS)
        shift += SHIFT_STEP;
    return shift;
}

static void fill_buckets(box_index *self, const posting *postings, size_t count)
{
    self->bucket_bits = 8;
    while ((size_t)1 << self->bucket_bits < BUCKETS_PER_POSTING * count)
        self->bucket_bits++;
    size_t buckets = (size_t)1 << self->bucket_bits;
    self->bucket_starts = memory_new(buckets + 1, sizeof *self->bucket_starts);
    self->postings = memory_new(count + 1, sizeof *self->postings);
    for (size_t i = 0; i < count; i++)
        self->bucket_starts[bucket_of(self, postings[i].cell)]++;
    for (size_t i = 0; i < buckets; i++)
        self->bucket_starts[i + 1] += self->bucket_starts[i];
    for (size_t i = count; i-- > 0;)
        self->postings[--self->bucket_starts[bucket_of(self, postings[i].cell)]] = postings[i];
}

box_index *box_index_new(const geo_box *boxes, size_t count)
{
    box_index *self = memory_new(1, sizeof *self);
    self->count = count;
    self->boxes = memory_new(count + 1, sizeof *self->boxes);
    ARRAY(posting) postings = {0};
    for (uint32_t item = 0; item < count; item++) {
        patch box = self->boxes[item] = patch_of(boxes[item]);
        int shift = shift_for(&box);
        self->shifts |= 1U << shift;
        for (uint32_t column = 0; column < cells_across(box.x, shift); column++)
            for (uint32_t row = 0; row < cells_across(box.y, shift); row++)
                array_push(&postings, (posting){box, cell_in(&box, column, row, shift), item});
    }
    fill_buckets(self, postings.items, postings.count);
    free(postings.items);
    return self;
}

void box_index_free(box_index *self)
{
    free(self->boxes);
    free(self->bucket_starts);
    free(self->postings);
    free(self);
}

/* Two boxes may share many cells. They count as meeting in the one where their overlap begins. */
static bool meet_in(const patch *asked, const patch *box, uint64_t cell, int shift)
{
    return overlap(asked, box) &&
           cell == cell_at(holds(box->x, asked->x.start) ? asked->x.start : box->x.start,
                           holds(box->y, asked->y.start) ? asked->y.start : box->y.start, shift);
}

void box_index_search(const box_index *self, geo_box asked,
                      void (*found)(void *context, size_t item), void *context)
{
    patch area = patch_of(asked);
    int finest = self->shifts ? __builtin_ctz(self->shifts) : FINEST_SHIFT;
    if ((uint64_t)cells_across(area.x, finest) * cells_across(area.y, finest) > self->count) {
        for (size_t item = 0; item < self->count; item++)
            if (overlap(&area, &self->boxes[item]))
                found(context, item);
        return;
    }
    for (uint32_t shifts = self->shifts; shifts; shifts &= shifts - 1) {
        int shift = __builtin_ctz(shifts);
        uint32_t rows = cells_across(area.y, shift);
        for (uint32_t column = cells_across(area.x, shift); column-- > 0;) {
            for (uint32_t row = 0; row < rows; row++) {
                uint64_t cell = cell_in(&area, column, row, shift);
                const uint32_t *range = &self->bucket_starts[bucket_of(self, cell)];
                for (const posting *at = &self->postings[range[0]]; at < &self->postings[range[1]];
                     at++)
                    if (at->cell == cell && meet_in(&area, &at->box, cell, shift))
                        found(context, at->item);
            }
        }
    }
}

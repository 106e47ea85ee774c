#include "common/geo/fence.h"

#include "common/geo/fence_rings.h"

#include <math.h>

/* An edge from -180 to 180 goes all the way round, unless the ring only changes sides there. */
static int64_t shorter_way(int64_t step, bool keeps_turns)
{
    if (llabs(step) <= HALF_TURN || (keeps_turns && llabs(step) == TURN))
        return step;
    return step > 0 ? step - TURN : step + TURN;
}

static bool check_points(const Wire__Fence__Ring *shape, error *err)
{
    if (shape->n_steps % 2 || shape->n_steps < 6)
        return error_set(err, "a ring needs at least three points");
    int64_t at[2] = {0, 0};
    for (size_t i = 0; i < shape->n_steps; i++) {
        int64_t limit = i % 2 ? HALF_TURN / 2 : HALF_TURN;
        if (shape->steps[i] < -limit - at[i % 2] || shape->steps[i] > limit - at[i % 2])
            return error_set(err, "a point lies off the globe");
        at[i % 2] += shape->steps[i];
    }
    return true;
}

/* False if the ring does not come back to where it began. */
static bool unwrap(ring *self, const int64_t *steps, bool keeps_turns)
{
    int64_t x = steps[0], y = steps[1], wrapped_x = x;
    self->vertices[0] = self->vertices[self->edge_count] = (vertex){(double)x, (double)y};
    for (size_t i = 1; i < self->edge_count; i++) {
        wrapped_x += steps[2 * i];
        x += shorter_way(steps[2 * i], keeps_turns);
        y += steps[2 * i + 1];
        self->vertices[i] = (vertex){(double)x, (double)y};
    }
    return x + shorter_way(steps[0] - wrapped_x, keeps_turns) == steps[0];
}

/* A band round the globe has its sides on longitude 180, and no other edge that crosses it. */
static bool is_band(const Wire__Fence__Ring *shape)
{
    int64_t x = shape->steps[0];
    size_t on_side = llabs(x) == HALF_TURN;
    for (size_t i = 2; i < shape->n_steps; i += 2) {
        x += shape->steps[i];
        on_side += llabs(x) == HALF_TURN;
    }
    return on_side == shape->n_steps / 2;
}

static void include(box *self, vertex point)
{
    extend(&self->x, point.x);
    extend(&self->y, point.y);
}

static void index_ring(ring *self)
{
    const box nothing = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    self->bounds = nothing;
    for (size_t i = 0; i < self->edge_count; i++) {
        box *run = &self->runs[i / EDGES_PER_RUN];
        if (i % EDGES_PER_RUN == 0)
            *run = nothing;
        include(run, self->vertices[i]);
        include(run, self->vertices[i + 1]);
        include(&self->bounds, self->vertices[i]);
    }
}

static bool add_ring(fence *self, const Wire__Fence__Ring *shape, error *err)
{
    if (!check_points(shape, err))
        return false;
    if (shape->is_hole && self->rings.count == 0)
        return error_set(err, "a hole comes before its polygon");
    size_t count = shape->n_steps / 2;
    array_push(&self->rings, (ring){shape->is_hole, count, memory_new(count + 1, sizeof(vertex)),
                                    memory_new(count / EDGES_PER_RUN + 1, sizeof(box))});
    ring *added = &self->rings.items[self->rings.count - 1];
    if (!unwrap(added, shape->steps, is_band(shape)) && !unwrap(added, shape->steps, true))
        return error_set(err, "a ring goes round a pole; close it along longitude 180");
    index_ring(added);
    return true;
}

size_t fence_count_points(const Wire__Fence *shape)
{
    size_t count = 0;
    for (size_t i = 0; i < shape->n_rings; i++)
        count += shape->rings[i]->n_steps / 2;
    return count;
}

fence *fence_new(const Wire__Fence *shape, error *err)
{
    fence *self = memory_new(1, sizeof *self);
    size_t points = fence_count_points(shape);
    bool ok = (points > 0 && points <= FENCE_MAX_POINTS) ||
              error_set(err, "a fence has 3 to %d points, not %zu", FENCE_MAX_POINTS, points);
    for (size_t i = 0; ok && i < shape->n_rings; i++)
        ok = add_ring(self, shape->rings[i], err);
    if (ok)
        return self;
    fence_free(self);
    return NULL;
}

void fence_free(fence *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->rings.count; i++) {
        free(self->rings.items[i].vertices);
        free(self->rings.items[i].runs);
    }
    free(self->rings.items);
    free(self);
}

/* Whether the edge crosses a ray that goes east from the point. */
static bool crosses(const vertex *from, const vertex *to, vertex point)
{
    if ((from->y > point.y) == (to->y > point.y))
        return false;
    const vertex *low = from->y < to->y ? from : to, *high = from->y < to->y ? to : from;
    return (point.x - low->x) * (high->y - low->y) < (point.y - low->y) * (high->x - low->x);
}

static bool ring_contains(const ring *self, vertex point)
{
    if (point.y < self->bounds.y.low || point.y > self->bounds.y.high)
        return false;
    if (point.x < self->bounds.x.low || point.x >= self->bounds.x.high)
        point.x -= (double)TURN * floor((point.x - self->bounds.x.low) / (double)TURN);
    if (point.x >= self->bounds.x.high)
        return false;
    bool is_inside = false;
    for (size_t first = 0; first < self->edge_count; first += EDGES_PER_RUN) {
        const box *run = &self->runs[first / EDGES_PER_RUN];
        if (point.y < run->y.low || point.y > run->y.high || point.x > run->x.high)
            continue;
        for (size_t i = first; i < MIN(first + EDGES_PER_RUN, self->edge_count); i++)
            is_inside ^= crosses(&self->vertices[i], &self->vertices[i + 1], point);
    }
    return is_inside;
}

bool fence_contains(const fence *self, double latitude, double longitude)
{
    vertex point = {longitude * FENCE_UNITS_PER_DEGREE, latitude * FENCE_UNITS_PER_DEGREE};
    bool is_inside = false;
    for (const ring *next = self->rings.items; next < self->rings.items + self->rings.count;
         next++) {
        if (!next->is_hole && is_inside)
            return true;
        if (next->is_hole == is_inside && ring_contains(next, point))
            is_inside = !is_inside;
    }
    return is_inside;
}

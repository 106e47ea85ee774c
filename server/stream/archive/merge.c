#include "server/stream/archive/merge.h"

#include "server/stream/value.h"

/* Among the samples of one track at one time, a repeat is sought among so many. */
enum { REPEAT_REACH = 1024 };

static int64_t rank_of(const sample *item, const selection *signals)
{
    return (int64_t)item->sender << 32 | signals->signals.items[item->signal].identity;
}

static int compare(const sample *a, const sample *b, const selection *signals)
{
    if (a->time_us != b->time_us)
        return a->time_us < b->time_us ? -1 : 1;
    int64_t left = rank_of(a, signals), right = rank_of(b, signals);
    return (left > right) - (left < right);
}

/* The rank stands in for the time, which all of them share. */
static void order_one_time(sample *samples, size_t count, const selection *signals)
{
    int64_t time_us = samples->time_us;
    for (size_t i = 0; i < count; i++)
        samples[i].time_us = rank_of(&samples[i], signals);
    samples_sort(samples, count);
    for (size_t i = 0; i < count; i++)
        samples[i].time_us = time_us;
}

void samples_order(sample_list *samples, const selection *signals)
{
    sample *items = samples->items;
    size_t in_order = 1;
    while (in_order < samples->count &&
           compare(&items[in_order - 1], &items[in_order], signals) <= 0)
        in_order++;
    if (in_order >= samples->count)
        return;
    samples_sort(items, samples->count);
    for (size_t first = 0, end = 0; first < samples->count; first = end) {
        while (end < samples->count && items[end].time_us == items[first].time_us)
            end++;
        order_one_time(items + first, end - first, signals);
    }
}

/* Drops the first of `others` that repeats `item`, by moving those before it up. */
static bool drop_repeat(const sample *item, sample *others, size_t count, const selection *signals)
{
    const selected_signal *known = signals->signals.items;
    for (size_t i = 0; i < MIN(count, REPEAT_REACH) && compare(item, &others[i], signals) == 0;
         i++) {
        if (!sample_repeats(known[item->signal].def, item, known[others[i].signal].def, &others[i]))
            continue;
        for (; i > 0; i--)
            others[i] = others[i - 1];
        return true;
    }
    return false;
}

void samples_unite(sample_list *all, sample_list *epoch, const selection *signals)
{
    if (all->count == 0) {
        sample_list empty = *all;
        *all = *epoch;
        *epoch = empty;
        return;
    }
    sample_list united = {0};
    array_reserve(&united, all->count + epoch->count);
    size_t left = 0, right = 0;
    while (left < all->count || right < epoch->count) {
        int order = left == all->count ? 1
                    : right == epoch->count
                        ? -1
                        : compare(&all->items[left], &epoch->items[right], signals);
        if (order == 0)
            right +=
                drop_repeat(&all->items[left], epoch->items + right, epoch->count - right, signals);
        united.items[united.count++] = order <= 0 ? all->items[left++] : epoch->items[right++];
    }
    free(all->items);
    *all = united;
    epoch->count = 0;
}

void samples_drop_repeats(sample_list *samples, const selection *signals)
{
    size_t kept = 0;
    for (size_t i = 0; i < samples->count;) {
        sample item = samples->items[i++];
        while (drop_repeat(&item, samples->items + i, samples->count - i, signals))
            i++;
        samples->items[kept++] = item;
    }
    samples->count = kept;
}

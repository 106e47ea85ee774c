/* History's one order, and its de-duplicator. Samples' signals are numbers of a selection. */
#pragma once

#include "server/stream/archive/selection.h"

/* By time, then sender, then signal. Samples that are equal in these keep their order. */
void samples_order(sample_list *samples, const selection *signals);

/* Adds another epoch's samples to `all`, and empties `epoch`. Both are in order. A sample with the
 * same time, sender, signal and value is kept as often as it stands in either, so the result does
 * not depend on how often an epoch's data came. */
void samples_unite(sample_list *all, sample_list *epoch, const selection *signals);
/* Keeps one of each sample, in a list that is in order. */
void samples_drop_repeats(sample_list *samples, const selection *signals);

#include "tools/sim/fault_script.h"

#include "common/signal/text.h"

bool fault_script_is_empty(const fault_script *self)
{
    return self->faults.count == 0 && !self->update && !self->truth.path;
}

bool fault_script_read(fault_script *self, error *err)
{
    if (self->update && !fault_plan_read_update(&self->plan, self->update, err))
        return error_prefix(err, "--update");
    for (size_t i = 0; i < self->faults.count; i++)
        if (!fault_plan_read_fault(&self->plan, self->faults.items[i], err))
            return error_prefix(err, "--fault");
    return true;
}

static void write_fault(void *context, uint32_t vehicle, const sample *struck, fault_kind fault)
{
    fault_script *self = context;
    char time[TIME_TEXT_SIZE];
    format_time(struck->time_us, time);
    fprintf(self->truth.file, "%s,%s,%s,%s\n", self->vehicles[vehicle].name, time,
            SIM_SIGNALS[struck->signal].name, FAULT_NAMES[fault]);
}

bool fault_script_open(fault_script *self, const credentials *vehicles, error *err)
{
    if (!sim_output_open(&self->truth, err))
        return false;
    if (self->truth.file) {
        fputs("vehicle,time,signal,fault\n", self->truth.file);
        self->vehicles = vehicles;
        self->plan.witness = write_fault;
        self->plan.context = self;
    }
    return true;
}

bool fault_script_close(fault_script *self, error *err)
{
    return sim_output_close(&self->truth, err);
}

void fault_script_free(fault_script *self)
{
    free(self->faults.items);
    free((char *)self->plan.next_version);
}

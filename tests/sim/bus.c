#include "tests/sim/bus.h"

enum { POSITION_ID = 1, MOTION_ID, TALLY_ID, NOISE_ID };

const char BUS_DBC[] = "BO_ 1 Position: 8 Van\n"
                       " SG_ Lat : 0|32@1- (1e-6,0) [0|0] \"degrees\" Gateway\n"
                       " SG_ Lon : 32|32@1- (1e-6,0) [0|0] \"degrees\" Gateway\n"
                       "BO_ 2 Motion: 8 Van\n"
                       " SG_ Speed : 0|16@1+ (0.01,0) [0|0] \"km/h\" Gateway\n"
                       " SG_ Odometer : 16|32@1+ (0.01,0) [0|0] \"km\" Gateway\n"
                       " SG_ Fuel : 48|8@1+ (0.4,0) [0|0] \"%\" Gateway\n"
                       " SG_ Ignition : 56|1@1+ (1,0) [0|0] \"\" Gateway\n"
                       "BO_ 3 Tally: 8 Van\n"
                       " SG_ Serial : 0|32@1+ (1,0) [0|0] \"\" Gateway\n"
                       "BO_ 4 Noise: 8 Van\n"
                       " SG_ Bits : 0|64@1+ (1,0) [0|0] \"\" Gateway\n";

const char BUS_SIGNALS[] = "[signal *]\nrate = off\n"
                           "[signal lat]\nfrom = Position.Lat\nrate = 1Hz\n"
                           "[signal lon]\nfrom = Position.Lon\nrate = 1Hz\n"
                           "[signal speed]\nfrom = Motion.Speed\nrate = 1Hz\n"
                           "[signal odometer]\nfrom = Motion.Odometer\nrate = 1Hz\n"
                           "[signal fuel_level]\nfrom = Motion.Fuel\nrate = 1Hz\npriority = low\n"
                           "[signal ignition]\nfrom = Motion.Ignition\nrate = 1Hz\n"
                           "[signal Tally.Serial]\nrate = all\nfilter = off\n"
                           "[signal Noise.Bits]\nrate = all\nfilter = off\n";

void bus_invent_config(buffer *ini)
{
    static const char *const PARTS[] = {
        "[signal speed]\nrate = 3s\n",
        "[signal odometer]\nrate = off\n",
        "[signal fuel_level]\ndeadband = 1\n",
        "[signal Motion.Speed]\nrate = 5s\npriority = low\n",
        "[signal Noise.Bits]\npriority = low\n",
        "[uplink]\nresolution = 1ms\n",
    };
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        buffer_printf(ini, "%s", chance(0.4) ? PARTS[i] : "");
    buffer_printf(ini, "%s", chance(0.05) ? "[capture]\nmode = continuous\nids = 3\n" : "");
    buffer_printf(ini, "%s", chance(0.1) ? "[signal lat]\nrate = fast\n" : "");
}

van_bus bus_start(int64_t period_us, unsigned noise_frames)
{
    van_bus self = {period_us, noise_frames, sim_vehicle_start(prng_next(&world.random), 0)};
    self.sensors = sim_sensors_start(&self.vehicle);
    return self;
}

static reading frame_of(uint32_t id, int64_t time_us, uint64_t bits)
{
    reading made = {READING_FRAME, .frame = {time_us, id, .length = 8, .interface = "can0"}};
    for (int i = 0; i < 8; i++)
        made.frame.data[i] = (uint8_t)(bits >> 8 * i);
    return made;
}

void bus_tick(van_bus *self, int64_t now_us, void (*take)(void *context, const reading *frame),
              void *context)
{
    uint64_t raw[SIM_SIGNAL_COUNT];
    sim_vehicle_advance(&self->vehicle, self->period_us);
    sim_sensors_read(&self->sensors, &self->vehicle, raw);
    const reading frames[] = {
        frame_of(POSITION_ID, now_us, (uint32_t)raw[SIM_LAT] | raw[SIM_LON] << 32),
        frame_of(MOTION_ID, now_us,
                 raw[SIM_SPEED] | raw[SIM_ODOMETER] << 16 | raw[SIM_FUEL_LEVEL] << 48 |
                     raw[SIM_IGNITION] << 56),
        frame_of(TALLY_ID, now_us, ++self->serial),
    };
    for (int64_t left = self->noise_frames; left > 0; left--) {
        int64_t time_us = now_us - (left - 1) * self->period_us / self->noise_frames;
        reading noise = frame_of(NOISE_ID, time_us, prng_next(&world.random));
        take(context, &noise);
    }
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        take(context, &frames[i]);
}

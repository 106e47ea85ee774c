/* The last step of erasing a vehicle's history, or a driver's part of it. */
#pragma once

#include "server/services.h"

/* Erases what the parts outside the stream hold of the vehicle. Its feed must be erased first. */
bool erase_copies(const services *parts, uint32_t vehicle, error *err);

#pragma once

#define CARAVAN_VERSION "0.1.0"

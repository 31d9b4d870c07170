#pragma once

#include <cstdint>

// The dtypes are places in the kernel's list.
struct CastsTiling {
    uint32_t bytes;
    uint32_t count;
    uint32_t from;
    uint32_t to;
    uint32_t mode;
};

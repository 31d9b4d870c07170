#pragma once

#include "model/chips.h"

namespace op_sim {
constexpr uint64_t RoundUp(uint64_t value, uint64_t unit = BLOCK_BYTES)
{
    return (value + unit - 1) / unit * unit;
}
}  // namespace op_sim

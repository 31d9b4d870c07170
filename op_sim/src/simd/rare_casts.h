// Casts that SIMD has no short form for: 64-bit integers, and floats in a round mode other than nearest even.
#pragma once

#include "simd/loops.h"

namespace op_sim {
constexpr int Pair(Dtype from, Dtype to)
{
    return static_cast<int>(from) << 8 | static_cast<int>(to);
}

// Null where not modelled.
Loop FindRareCast(Dtype from, Dtype to, Round round, bool saturate);
}  // namespace op_sim

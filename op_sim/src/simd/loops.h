// The arithmetic of the vector unit, as loops that the compiler turns into SIMD.
#pragma once

#include "op_sim/device.h"
#include "simd/numbers.h"

namespace op_sim {
enum class Op : uint16_t;

// `dst` is one of the sources, lies a repeat or more before them, or does not overlap them.
using Loop = void (*)(void *dst, const void *a, const void *b, uint64_t scalar, size_t count);

struct OffsetSummary {
    uint32_t max;
    uint32_t bits;  // all offsets, or-ed
};

struct LoopSet {
    const char *name;
    Loop (*find)(Op op, Dtype source, Dtype dst, Round round, bool saturate);  // null where not modelled
    OffsetSummary (*summarise)(const void *offsets, size_t count);
    void (*streamLines)(uint8_t *destination, const uint8_t *source, uint64_t bytes);  // see streaming.h
};

extern const LoopSet BASELINE_LOOPS;
extern const LoopSet AVX2_LOOPS;
extern const LoopSet AVX512_LOOPS;

// The best set for this CPU. OP_SIM_BASELINE=1 in the environment holds it to the one that runs anywhere,
// and OP_SIM_BASELINE=avx2 to that set.
const LoopSet &Loops();
// The loop of Gather, for elements of 1, 2, 4 or 8 bytes. Its second source has their offsets.
Loop GatherLoop(uint32_t bytes);
}  // namespace op_sim

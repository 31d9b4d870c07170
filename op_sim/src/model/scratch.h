// The scratch space of each high-level call, as CANN 9's tiling helpers size it. The host's helpers answer with these,
// and a running call holds its scratch tensor to them. `bytes` is the size of an element.
#pragma once

#include "model/high_level.h"
#include "model/round_up.h"

namespace op_sim {
// With `least` bytes a call works in small pieces, and more than `most` is of no use to it.
struct Scratch {
    constexpr Scratch(uint64_t fixed = 0) : Scratch(fixed, fixed) {}
    constexpr Scratch(uint64_t low, uint64_t high) : least(low), most(high > low ? high : low) {}

    uint64_t least;
    uint64_t most;
};

namespace scratch {
uint32_t TilesOf(High op, Arch arch, uint32_t bytes, bool reuse);
Scratch Math(High op, Arch arch, uint64_t count, uint32_t bytes, bool reuse);
uint32_t PowerTiles(Arch arch, uint32_t bytes, bool integers, bool twoTensors);
Scratch Power(Arch arch, uint64_t count, uint32_t bytes, bool integers, bool twoTensors);

uint64_t FlashV3Row(uint64_t columns);
Scratch FlashV3(const Architecture &arch, uint64_t rows, uint64_t columns, bool update);

// The number of float copies that LayerNorm, DeepNorm and GroupNorm make of the rows in hand.
uint32_t NormCopies(uint32_t bytes, bool reuse);
Scratch LayerNorm(uint64_t rows, uint64_t pitch, uint32_t bytes, bool reuse);
Scratch LayerNormWithRstd(uint64_t rows, uint64_t pitch, uint32_t bytes);
Scratch Normalize(uint64_t rows, uint64_t pitch, uint32_t gammaBytes);
Scratch RmsNorm(uint64_t rows, uint64_t pitch, uint32_t bytes);
Scratch BatchNorm(uint64_t rows, uint64_t columns, uint32_t bytes, bool basicBlock);
Scratch WelfordUpdate(uint64_t count, uint32_t bytes, bool reuse);
Scratch WelfordFinalize(uint64_t count);
uint32_t NormGradCopies(uint32_t bytes, bool reuse);
Scratch NormGrad(uint64_t rows, uint64_t pitch, uint32_t bytes, bool reuse);
Scratch NormGradBeta(uint64_t rows, uint64_t pitch, uint32_t bytes);

Scratch Sum(uint64_t columns, uint32_t bytes);
Scratch Mean(uint64_t columns, uint32_t bytes, uint32_t accumulatorBytes);
Scratch CumSum(uint64_t rows, uint64_t columns, uint32_t bytes, bool alongRows);
Scratch XorSum(uint64_t count, bool reuse);
Scratch Reduction(High op, uint64_t rows, uint64_t columns, uint32_t bytes, bool alongRows, bool reuse);

uint32_t SortRecordBytes(const Architecture &arch, uint32_t bytes);
// An index that is not given has 0 bytes.
Scratch SortValues(uint64_t count, uint32_t bytes, bool givesIndices, uint32_t sourceIndexBytes, bool merges,
                   bool reuse);
Scratch TopK(const Architecture &arch, Extent extent, uint32_t bytes, bool hasIndices, bool small, bool largest);

Scratch Broadcast(Arch arch, Extent to, Extent from, uint32_t bytes);
Scratch Pad(uint64_t count);
Scratch UnPad(Arch arch, uint64_t count);
Scratch ByteSelect(uint64_t count, uint32_t maskBytes, bool copiesMask);
Scratch DropOut(uint64_t count);

Scratch Quant(uint64_t count);
Scratch Dequant(uint64_t rows, uint64_t pitch);
Scratch AntiQuant(uint64_t count, uint64_t k, uint64_t factors, bool transposed, bool toHalf);
}  // namespace scratch
}  // namespace op_sim

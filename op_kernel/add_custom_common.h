#ifndef ADD_CUSTOM_COMMON_H
#define ADD_CUSTOM_COMMON_H

#include "kernel_operator.h"

#include "add_custom_tiling_data.h"

namespace AddCustomOp {
using namespace AscendC;

// Consecutive lanes of a tensor in GM.
struct Span {
    int64_t first;
    uint32_t count;
};

template <typename T>
__aicore__ inline T Smaller(T a, T b)
{
    return a < b ? a : b;
}

template <typename Lane>
__aicore__ inline uint32_t RoundUpToBlock(uint32_t lanes)
{
    constexpr uint32_t blockLanes = BLOCK_BYTES / sizeof(Lane);
    return (lanes + blockLanes - 1) / blockLanes * blockLanes;
}

constexpr uint32_t TABLE_SEED_LANES = BLOCK_BYTES / sizeof(uint32_t);

// Continues a table whose first block the scalar unit wrote: each block is the one before plus `blockStep`.
template <typename T>
__aicore__ inline void ExtendTable(const LocalTensor<T> &table, uint32_t count, T blockStep)
{
    const event_t seeded = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::S_V));
    SetFlag<HardEvent::S_V>(seeded);
    WaitFlag<HardEvent::S_V>(seeded);
    for (uint32_t filled = TABLE_SEED_LANES; filled < count; filled *= 2) {
        Adds(table[filled], table, blockStep, static_cast<int32_t>(Smaller(filled, count - filled)));
        PipeBarrier<PIPE_V>();
        blockStep += blockStep;
    }
}
}  // namespace AddCustomOp

#endif

#ifndef ADD_CUSTOM_COMMON_H
#define ADD_CUSTOM_COMMON_H

#include "kernel_operator.h"

#include "add_custom_tiling_data.h"

namespace AddCustomOp {
using namespace AscendC;

// Consecutive lanes of a plane, or of the part of an operand behind one.
struct Span {
    int64_t first;
    uint32_t count;
};

// What one copy moves. Pitches are in lanes, from the start of a burst to that of the next.
struct Bursts {
    uint32_t count;
    uint32_t lanes;
    int64_t gmPitch;
    uint32_t ubPitch;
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

// Continues a table of which `filled` lanes, whole blocks, are there: each such period is the one before plus `step`.
template <typename T>
__aicore__ inline void RepeatTable(const LocalTensor<T> &table, uint32_t filled, uint32_t count, T step)
{
    for (; filled < count; filled *= 2) {
        Adds(table[filled], table, step, static_cast<int32_t>(Smaller(filled, count - filled)));
        PipeBarrier<PIPE_V>();
        step += step;
    }
}

// The same for a table whose first block the scalar unit wrote.
template <typename T>
__aicore__ inline void ExtendTable(const LocalTensor<T> &table, uint32_t count, T blockStep)
{
    const event_t seeded = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::S_V));
    SetFlag<HardEvent::S_V>(seeded);
    WaitFlag<HardEvent::S_V>(seeded);
    RepeatTable(table, TABLE_SEED_LANES, count, blockStep);
}
}  // namespace AddCustomOp

#endif

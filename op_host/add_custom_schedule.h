// The core of tiling: a pure function from shapes and chip sizes to the kernel's schedule.
#ifndef ADD_CUSTOM_SCHEDULE_H
#define ADD_CUSTOM_SCHEDULE_H

#include <cstdint>
#include <string>
#include <vector>

#include "../op_kernel/add_custom_tiling_data.h"

namespace AddCustomOp {
struct Problem {
    std::vector<int64_t> xShape;
    std::vector<int64_t> yShape;
    uint32_t elementBytes;
    bool needsAdderScratch;
    bool storesWholeBlocks;  // then only the output itself may end inside a block, and no plane before that
    uint32_t coreCount;
    uint64_t ubBytes;
    uint64_t l2Bytes;
};

struct Schedule {
    std::string error;  // empty on success
    uint32_t blockDim;
    AddCustomTilingData data;
};

Schedule MakeSchedule(const Problem &problem);
}  // namespace AddCustomOp

#endif

// Copies for the Ascend 310P, where DataCopyPad compiles but moves nothing, and DataCopy moves whole blocks.
#ifndef ADD_CUSTOM_COPY_310P_H
#define ADD_CUSTOM_COPY_310P_H

#include "add_custom_common.h"

namespace AddCustomOp {
constexpr bool STORES_WHOLE_BLOCKS = true;

// This may read up to 31 bytes past a tensor. GE allocates at least 32 more than each one's size.
template <typename Lane>
__aicore__ inline void LoadBursts(const LocalTensor<Lane> &dst, const GlobalTensor<Lane> &src, const Bursts &bursts)
{
    for (uint32_t burst = 0; burst < bursts.count; ++burst) {
        DataCopy(dst[burst * bursts.ubPitch], src[burst * bursts.gmPitch], RoundUpToBlock<Lane>(bursts.lanes));
    }
}

// Only an output shorter than a block is rounded up, into that same padding.
template <typename Lane>
__aicore__ inline void StoreBursts(const GlobalTensor<Lane> &dst, const LocalTensor<Lane> &src, const Bursts &bursts)
{
    for (uint32_t burst = 0; burst < bursts.count; ++burst) {
        DataCopy(dst[burst * bursts.gmPitch], src[burst * bursts.ubPitch], RoundUpToBlock<Lane>(bursts.lanes));
    }
}
}  // namespace AddCustomOp

#endif

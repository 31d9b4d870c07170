// Copies of any length, for Atlas A2, A3 and the Ascend 310B. A load may fill the rest of its last block with anything.
#ifndef ADD_CUSTOM_COPY_PAD_H
#define ADD_CUSTOM_COPY_PAD_H

#include "add_custom_common.h"

namespace AddCustomOp {
constexpr bool STORES_WHOLE_BLOCKS = false;

// A copy's strides are the gaps between its bursts: bytes in GM, and blocks in UB.
template <typename Lane>
__aicore__ inline DataCopyExtParams CopyParams(const Bursts &bursts, bool loads)
{
    const uint32_t bytes = bursts.lanes * sizeof(Lane);
    const uint32_t gmGap = bursts.count == 1 ? 0 : static_cast<uint32_t>(bursts.gmPitch * sizeof(Lane) - bytes);
    const uint32_t ubGap = bursts.count == 1 ? 0 : (bursts.ubPitch - bursts.lanes) * sizeof(Lane) / BLOCK_BYTES;
    return DataCopyExtParams{static_cast<uint16_t>(bursts.count), bytes, loads ? gmGap : ubGap, loads ? ubGap : gmGap,
                             0};
}

template <typename Lane>
__aicore__ inline void LoadBursts(const LocalTensor<Lane> &dst, const GlobalTensor<Lane> &src, const Bursts &bursts)
{
    DataCopyPad(dst, src, CopyParams<Lane>(bursts, true), DataCopyPadExtParams<Lane>());
}

template <typename Lane>
__aicore__ inline void StoreBursts(const GlobalTensor<Lane> &dst, const LocalTensor<Lane> &src, const Bursts &bursts)
{
    DataCopyPad(dst, src, CopyParams<Lane>(bursts, false));
}
}  // namespace AddCustomOp

#endif

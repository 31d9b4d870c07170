// Copies of any length, for Atlas A2, A3 and the Ascend 310B. A load may fill the rest of its last block with anything.
#ifndef ADD_CUSTOM_COPY_PAD_H
#define ADD_CUSTOM_COPY_PAD_H

#include "add_custom_common.h"

namespace AddCustomOp {
constexpr bool STORES_WHOLE_BLOCKS = false;

template <typename Lane>
__aicore__ inline void LoadLanes(const LocalTensor<Lane> &dst, const GlobalTensor<Lane> &src, uint32_t count)
{
    const DataCopyExtParams burst{1, static_cast<uint32_t>(count * sizeof(Lane)), 0, 0, 0};
    DataCopyPad(dst, src, burst, DataCopyPadExtParams<Lane>());
}

template <typename Lane>
__aicore__ inline void StoreLanes(const GlobalTensor<Lane> &dst, const LocalTensor<Lane> &src, uint32_t count)
{
    const DataCopyExtParams burst{1, static_cast<uint32_t>(count * sizeof(Lane)), 0, 0, 0};
    DataCopyPad(dst, src, burst);
}
}  // namespace AddCustomOp

#endif

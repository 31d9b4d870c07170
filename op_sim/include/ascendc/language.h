// Keywords, built-in types and the macros of a kernel's entry.
#pragma once

#include "op_sim/device.h"

#define __aicore__
#define __global__
#define __gm__
#define __ubuf__
#define GM_ADDR uint8_t *

using half = op_sim::Half;
using bfloat16_t = op_sim::Bfloat16;

enum KernelMetaType : uint8_t { KERNEL_TYPE_AIV_ONLY };

#define KERNEL_TASK_TYPE_DEFAULT(type) \
    static_assert(__CCE_AICORE__ == 220 && (type) == KERNEL_TYPE_AIV_ONLY, #type " is for Atlas A2 and A3 only")
#define TILING_KEY_IS(key) (op_sim::device::TilingKey() == (key))
#define REGISTER_TILING_DEFAULT(type) using OpSimTilingData = type
// The variable is const and the argument unused, as they are when CANN compiles for static shapes.
#define GET_TILING_DATA_WITH_STRUCT(type, name, argument) \
    static_cast<void>(argument);                          \
    const type name = AscendC::Detail::LoadTiling<type>()
#define GET_TILING_DATA(name, argument) GET_TILING_DATA_WITH_STRUCT(OpSimTilingData, name, argument)

namespace AscendC {
namespace Detail {
template <typename T>
T LoadTiling(OP_SIM_SITE)
{
    T data;
    op_sim::device::ReadTiling(&data, sizeof(T), site);
    return data;
}
}  // namespace Detail

inline int64_t GetBlockIdx()
{
    return op_sim::device::BlockIndex();
}

inline int64_t GetBlockNum()
{
    return op_sim::device::BlockCount();
}

#if __CCE_AICORE__ == 220
inline float ToFloat(const bfloat16_t &value)
{
    return op_sim::BitCast<float>(static_cast<uint32_t>(value.bits) << 16);
}
#endif
}  // namespace AscendC

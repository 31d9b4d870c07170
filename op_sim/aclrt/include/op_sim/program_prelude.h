// Included ahead of an .asc file, for what CANN's compiler knows with no header.
#pragma once

#include "ascendc/builtins.h"
#include "op_sim/cube_calls.h"
#include "op_sim/high_calls.h"
#include "op_sim/kernel_launch.h"
#include "op_sim/kernel_std.h"
#include "op_sim/list_calls.h"

#ifdef __has_builtin
#if __has_builtin(__builtin_bit_cast)
// A struct from its bytes, at compile time: how a program makes a tiling constant.
template <typename T>
constexpr T convert_from_bytes(const uint8_t *bytes)
{
    struct {
        uint8_t bytes[sizeof(T)];
    } copy{};
    for (size_t i = 0; i < sizeof(T); ++i) {
        copy.bytes[i] = bytes[i];
    }
    return __builtin_bit_cast(T, copy);
}
#endif
#endif

#define __host__
#define __schedmode__(mode)

#undef __global__
#undef __vector__
#undef __cube__
#undef __mix__
#undef __kfc_workspace__
#ifdef OP_SIM_DEVICE_RULES
#define __kfc_workspace__
#else
// These pass through the preprocessor, for ge_plugin/project/launch_syntax.py to read.
#define __global__ __global__
#define __vector__ __vector__
#define __cube__ __cube__
#define __mix__(cube, vector) __mix__(cube, vector)
#define __kfc_workspace__ __kfc_workspace__
#endif

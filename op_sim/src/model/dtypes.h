#pragma once

#include <array>

#include "op_sim/dtype.h"

namespace op_sim {
struct DtypeInfo {
    Dtype dtype;
    uint32_t bytes;
    int32_t onnxType;
    const char *name;  // NumPy's
    const char *cppName;
    const char *geName;
};

inline constexpr DtypeInfo DTYPES[] = {
    {Dtype::FLOAT32, 4, 1, "float32", "float", "DT_FLOAT"},
    {Dtype::FLOAT16, 2, 10, "float16", "half", "DT_FLOAT16"},
    {Dtype::INT32, 4, 6, "int32", "int32_t", "DT_INT32"},
    {Dtype::BFLOAT16, 2, 16, "bfloat16", "bfloat16_t", "DT_BF16"},
    {Dtype::INT8, 1, 3, "int8", "int8_t", "DT_INT8"},
    {Dtype::UINT8, 1, 2, "uint8", "uint8_t", "DT_UINT8"},
    {Dtype::INT16, 2, 5, "int16", "int16_t", "DT_INT16"},
    {Dtype::UINT16, 2, 4, "uint16", "uint16_t", "DT_UINT16"},
    {Dtype::UINT32, 4, 12, "uint32", "uint32_t", "DT_UINT32"},
    {Dtype::INT64, 8, 7, "int64", "int64_t", "DT_INT64"},
    {Dtype::UINT64, 8, 13, "uint64", "uint64_t", "DT_UINT64"},
    {Dtype::FLOAT64, 8, 11, "float64", "double", "DT_DOUBLE"},
    {Dtype::BOOL, 1, 9, "bool", "bool", "DT_BOOL"},
};
inline constexpr DtypeInfo UNDEFINED_DTYPE{Dtype::UNDEFINED, 0, 0, "undefined", "void", "DT_UNDEFINED"};

inline constexpr auto INFO_BY_DTYPE = [] {
    std::array<const DtypeInfo *, 256> table{};
    for (const DtypeInfo *&entry : table) {
        entry = &UNDEFINED_DTYPE;
    }
    for (const DtypeInfo &info : DTYPES) {
        table[static_cast<size_t>(info.dtype)] = &info;
    }
    return table;
}();

constexpr const DtypeInfo &Info(Dtype dtype)
{
    return *INFO_BY_DTYPE[static_cast<size_t>(dtype)];
}

constexpr Dtype FromOnnxType(int32_t onnxType)
{
    for (const DtypeInfo &info : DTYPES) {
        if (info.onnxType == onnxType) {
            return info.dtype;
        }
    }
    return Dtype::UNDEFINED;
}
}  // namespace op_sim

#pragma once

#include "graph/types.h"

namespace ge {
class TypeUtils {
public:
    static bool GetDataTypeLength(DataType dataType, uint32_t &length)
    {
        const int bytes = GetSizeByDataType(dataType);
        length = bytes > 0 ? static_cast<uint32_t>(bytes) : length;
        return bytes > 0;
    }
};
}  // namespace ge

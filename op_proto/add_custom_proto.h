#ifndef ADD_CUSTOM_PROTO_H
#define ADD_CUSTOM_PROTO_H

#include "graph/operator_reg.h"

#define ADD_CUSTOM_DTYPES                                                                                            \
    DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_UINT32, DT_INT64, DT_UINT64, \
        DT_BOOL

namespace ge {
// z = x + y, with NumPy broadcasting; for bool, x or y. The dtypes are alike, except that float16 or bfloat16 with
// float32 gives float32. Port names and order must match the OpDef.
// clang-format off
REG_OP(AddCustom)
    .INPUT(x, TensorType({ADD_CUSTOM_DTYPES}))
    .INPUT(y, TensorType({ADD_CUSTOM_DTYPES}))
    .OUTPUT(z, TensorType({ADD_CUSTOM_DTYPES}))
    .OP_END_FACTORY_REG(AddCustom)
// clang-format on
}  // namespace ge

#endif

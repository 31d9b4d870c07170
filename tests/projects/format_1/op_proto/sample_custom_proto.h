#ifndef SAMPLE_CUSTOM_PROTO_H
#define SAMPLE_CUSTOM_PROTO_H

#include "graph/operator_reg.h"

namespace ge {
// Ports and attributes must match the OpDef's, in name and in order.
// clang-format off
REG_OP(SampleCustom)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(z, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OP_END_FACTORY_REG(SampleCustom)
// clang-format on
}  // namespace ge

#endif

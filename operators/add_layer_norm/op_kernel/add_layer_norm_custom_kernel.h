#ifndef ADD_LAYER_NORM_CUSTOM_KERNEL_H
#define ADD_LAYER_NORM_CUSTOM_KERNEL_H

#include "kernel_operator.h"

#include "add_layer_norm_custom_tiling_data.h"
#include "long_rows.h"
#include "short_rows.h"

namespace AddLayerNormCustomOp {
template <typename T>
__aicore__ inline void Run(const Ports &ports, const TilingData &tiling)
{
    AscendC::TPipe pipe;
    if (tiling.columns <= MAX_SHORT_ROW) {
        ShortRows<T> kernel;
        kernel.Run(pipe, ports, tiling);
    } else {
        LongRows<T> kernel;
        kernel.Run(pipe, ports, tiling);
    }
}
}  // namespace AddLayerNormCustomOp

#endif

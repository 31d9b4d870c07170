#include "bias_gelu_custom_kernel.h"

extern "C" __global__ __aicore__ void bias_gelu_custom(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                                       GM_ADDR tiling)
{
#if __CCE_AICORE__ == 220 || __CCE_AICORE__ == 310
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    REGISTER_TILING_DEFAULT(BiasGeluCustomOp::TilingData);
    GET_TILING_DATA(tilingData, tiling);
    if (tilingData.rows == 0) {
        return;
    }
    AscendC::TPipe pipe;
    BiasGeluCustomOp::Kernel<DTYPE_X> kernel;
    kernel.Run(pipe, x, bias, y, tilingData);
}

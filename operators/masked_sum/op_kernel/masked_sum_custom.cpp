#include "masked_sum_custom_kernel.h"

extern "C" __global__ __aicore__ void masked_sum_custom(GM_ADDR x, GM_ADDR w, GM_ADDR mask, GM_ADDR y,
                                                        GM_ADDR workspace, GM_ADDR tiling)
{
#if __CCE_AICORE__ == 220 || __CCE_AICORE__ == 310
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    REGISTER_TILING_DEFAULT(MaskedSumCustomOp::TilingData);
    GET_TILING_DATA(tilingData, tiling);
    if (tilingData.jobs == 0) {
        return;
    }
    AscendC::TPipe pipe;
    MaskedSumCustomOp::Kernel<DTYPE_X> kernel;
    kernel.Run(pipe, x, w, mask, y, tilingData);
}

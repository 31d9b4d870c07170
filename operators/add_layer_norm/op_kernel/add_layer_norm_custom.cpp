#include "add_layer_norm_custom_kernel.h"

extern "C" __global__ __aicore__ void add_layer_norm_custom(GM_ADDR x, GM_ADDR residual, GM_ADDR gamma, GM_ADDR beta,
                                                            GM_ADDR y, GM_ADDR sum, GM_ADDR workspace, GM_ADDR tiling)
{
#if __CCE_AICORE__ == 220 || __CCE_AICORE__ == 310
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    REGISTER_TILING_DEFAULT(AddLayerNormCustomOp::TilingData);
    GET_TILING_DATA(tilingData, tiling);
    if (tilingData.columns == 0) {
        return;
    }
    const bool swaps = tilingData.xIsSmaller != 0;
    AddLayerNormCustomOp::Run<DTYPE_X>({swaps ? residual : x, swaps ? x : residual, gamma, beta, y, sum}, tilingData);
}

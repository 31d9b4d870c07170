#include "add_custom_kernel.h"

extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
#if __CCE_AICORE__ == 220 || __CCE_AICORE__ == 310
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    REGISTER_TILING_DEFAULT(AddCustomOp::AddCustomTilingData);
    GET_TILING_DATA(tilingData, tiling);
    AddCustomOp::RunAddCustom<DTYPE_X, DTYPE_Y>(x, y, z, tilingData);
}

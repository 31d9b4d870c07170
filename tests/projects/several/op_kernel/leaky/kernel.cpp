#include "../../common/one_tile.h"
#include "plan.h"

extern "C" __global__ __aicore__ void leaky(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(LeakyPlan);
    GET_TILING_DATA(plan, tiling);
    AscendC::TPipe pipe;
    OneTile<DTYPE_X> tile(pipe, plan.length);
    auto operand = tile.Load(x);
    auto result = tile.Result();
    AscendC::LeakyRelu(result, operand, static_cast<DTYPE_X>(plan.slope), plan.length);
    tile.Free(operand);
    tile.Store(y, result);
}

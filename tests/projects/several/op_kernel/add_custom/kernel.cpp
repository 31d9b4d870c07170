// It subtracts, so that no result of the packaged AddCustom can pass for its own.
#include "../../common/one_tile.h"
#include "plan.h"

extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(AddPlan);
    GET_TILING_DATA(plan, tiling);
    AscendC::TPipe pipe;
    OneTile<half> tile(pipe, plan.length);
    auto left = tile.Load(x);
    auto right = tile.Load(y);
    auto result = tile.Result();
    AscendC::Sub(result, left, right, plan.length);
    tile.Free(left);
    tile.Free(right);
    tile.Store(z, result);
}

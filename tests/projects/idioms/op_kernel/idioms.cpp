#include "kernel_operator.h"
#include "kernel_operator_dump_tensor_intf_impl.h"
#include "kernel_tiling/kernel_tiling.h"

using T = DTYPE_X;
using Tile = AscendC::LocalTensor<T>;

constexpr float32_t OFFSET = 1.5F;
#if __GNUC__ >= 11 || defined(__clang__)
constexpr float16_t HALF_OFFSET = OFFSET;
#else
const float16_t HALF_OFFSET = OFFSET;
#endif

template <typename Change>
__aicore__ inline void PassThrough(GM_ADDR x, GM_ADDR y, uint32_t count, Change change)
{
    ASSERT(GetBlockNum() == 1);
    AscendC::GlobalTensor<T> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T *)x);
    yGm.SetGlobalBuffer((__gm__ T *)y);
    AscendC::TPipe pipe;
    AscendC::TQueBind<AscendC::TPosition::VECIN, AscendC::TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, count * sizeof(T));
    Tile tile = queue.AllocTensor<T>();
    AscendC::DataCopy(tile, xGm, count);
    queue.EnQue(tile);
    tile = queue.DeQue<T>();
    change(tile);
    AscendC::DataCopy(yGm, tile, count);
    queue.FreeTensor(tile);
}

// For float16, x * scale + OFFSET. For bfloat16, a fill with OFFSET or, which no chip can do, with the scale.
__aicore__ inline void Compute(const Tile &tile, const ScaleTiling &data, bool castsScale)
{
    AscendC::PipeBarrier<PIPE_ALL>();
    if constexpr (std::is_same_v<T, float16_t>) {
        AscendC::Muls(tile, tile, (T)data.scale, data.count);
        AscendC::Adds(tile, tile, (T)HALF_OFFSET, data.count);
    } else {
        AscendC::Duplicate(tile, castsScale ? (T)data.scale : (T)OFFSET, data.count);
    }
    AscendC::PipeBarrier<PIPE_ALL>();
}

extern "C" __global__ __aicore__ void idioms(GM_ADDR x, GM_ADDR unused, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1) || TILING_KEY_IS(2)) {
        GET_TILING_DATA_WITH_STRUCT(ScaleTiling, data, tiling);
        PassThrough(x, y, data.count, [&](const Tile &tile) { Compute(tile, data, TILING_KEY_IS(2)); });
    } else {
        GET_TILING_DATA(data, tiling);
        PassThrough(x, y, data.count, [](const Tile &) {});
    }
}

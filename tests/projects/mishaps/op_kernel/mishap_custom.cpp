#include "kernel_operator.h"

using namespace AscendC;

__aicore__ int Recurse(volatile int depth)
{
    return depth < 0 ? 0 : Recurse(depth + 1) + depth;
}

// y = x * scale + offset, by way of the workspace.
extern "C" __global__ __aicore__ void mishap_custom(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    uint32_t count = data.count;
    if (TILING_KEY_IS(1)) {
        count /= data.zero;
    } else if (TILING_KEY_IS(2)) {
        count = *x;
    } else if (TILING_KEY_IS(3)) {
        count = Recurse(0);
    } else if (TILING_KEY_IS(4)) {
        while (true) {
        }
    } else if (TILING_KEY_IS(5)) {
        for (uint32_t padded = 0; count % 128 != 0; ++padded) {
        }
    }
    GlobalTensor<float> xGm, yGm, spill;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(x));
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(y));
    spill.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(workspace));
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, data.count * sizeof(float));
    const LocalTensor<float> values = buffer.Get<float>();

    DataCopy(values, xGm, count);
    PipeBarrier<PIPE_ALL>();
    Muls(values, values, data.scale, count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(spill, values, count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(values, spill, count);
    PipeBarrier<PIPE_ALL>();
    Adds(values, values, static_cast<float>(data.offsets[2]), count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, values, count);
}

// sum = x + y and gap = (x - y) * scale, for whole blocks that fit one tile.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void sum_and_gap(GM_ADDR x, GM_ADDR y, GM_ADDR sum, GM_ADDR gap, GM_ADDR workspace,
                                                  GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    const uint32_t length = plan.length;
    GlobalTensor<float> xGm, yGm, sumGm, gapGm;
    xGm.SetGlobalBuffer((__gm__ float *)x, length);
    yGm.SetGlobalBuffer((__gm__ float *)y, length);
    sumGm.SetGlobalBuffer((__gm__ float *)sum, length);
    gapGm.SetGlobalBuffer((__gm__ float *)gap, length);
    TPipe pipe;
    TQue<QuePosition::VECIN, 1> in;
    TQue<QuePosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, 2 * length * sizeof(float));
    pipe.InitBuffer(out, 1, 2 * length * sizeof(float));

    LocalTensor<float> operands = in.AllocTensor<float>();
    DataCopy(operands, xGm, length);
    DataCopy(operands[length], yGm, length);
    in.EnQue(operands);
    operands = in.DeQue<float>();
    LocalTensor<float> results = out.AllocTensor<float>();
    Add(results, operands, operands[length], length);
    Sub(results[length], operands, operands[length], length);
    if (plan.scale != 1.0f) {
        PipeBarrier<PIPE_V>();
        Muls(results[length], results[length], plan.scale, length);
    }
    out.EnQue(results);
    in.FreeTensor(operands);
    results = out.DeQue<float>();
    DataCopy(sumGm, results, length);
    DataCopy(gapGm, results[length], length);
    out.FreeTensor(results);
}

#include "kernel_operator.h"

#include "sample_custom_tiling_data.h"

namespace SampleCustomOp {
using namespace AscendC;

// One core's share of the output, a tile at a time.
template <typename T>
class Kernel {
public:
    __aicore__ inline void Init(TPipe &pipe, GM_ADDR x, GM_ADDR y, GM_ADDR z, const TilingData &tiling)
    {
        tiling_ = tiling;
        xGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
        yGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
        zGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(z));
        pipe.InitBuffer(xQueue_, BUFFER_NUM, tiling.tileLength * sizeof(T));
        pipe.InitBuffer(yQueue_, BUFFER_NUM, tiling.tileLength * sizeof(T));
        pipe.InitBuffer(zQueue_, BUFFER_NUM, tiling.tileLength * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        const int64_t begin = GetBlockIdx() * tiling_.coreLength;
        const int64_t end = Smaller(begin + tiling_.coreLength, tiling_.length);
        for (int64_t start = begin; start < end; start += tiling_.tileLength) {
            const uint32_t count = static_cast<uint32_t>(Smaller(tiling_.tileLength, end - start));
            CopyIn(xQueue_, xGm_[start], count);
            CopyIn(yQueue_, yGm_[start], count);
            Compute(count);
            CopyOut(zGm_[start], count);
        }
    }

private:
    using InputQueue = TQue<TPosition::VECIN, 1>;

    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<T> x = xQueue_.template DeQue<T>();
        LocalTensor<T> y = yQueue_.template DeQue<T>();
        LocalTensor<T> z = zQueue_.template AllocTensor<T>();
        // The formula. Keep reference.py in step with it.
        Add(z, x, y, count);
        zQueue_.EnQue(z);
        xQueue_.FreeTensor(x);
        yQueue_.FreeTensor(y);
    }

    // DataCopyPad moves any number of bytes; DataCopy would round a tail down to 32.
    __aicore__ inline void CopyIn(InputQueue &queue, const GlobalTensor<T> &source, uint32_t count)
    {
        LocalTensor<T> tile = queue.template AllocTensor<T>();
        DataCopyPad(tile, source, Burst(count), DataCopyPadExtParams<T>());
        queue.EnQue(tile);
    }

    __aicore__ inline void CopyOut(const GlobalTensor<T> &target, uint32_t count)
    {
        LocalTensor<T> tile = zQueue_.template DeQue<T>();
        DataCopyPad(target, tile, Burst(count));
        zQueue_.FreeTensor(tile);
    }

    __aicore__ inline DataCopyExtParams Burst(uint32_t count) const
    {
        return DataCopyExtParams{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline int64_t Smaller(int64_t left, int64_t right) const { return left < right ? left : right; }

    TilingData tiling_;
    GlobalTensor<T> xGm_;
    GlobalTensor<T> yGm_;
    GlobalTensor<T> zGm_;
    InputQueue xQueue_;
    InputQueue yQueue_;
    TQue<TPosition::VECOUT, 1> zQueue_;
};
}  // namespace SampleCustomOp

// CANN passes the OpDef's inputs, its outputs, the workspace and the tiling, in that order.
extern "C" __global__ __aicore__ void sample_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
#if __CCE_AICORE__ == 220
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    REGISTER_TILING_DEFAULT(SampleCustomOp::TilingData);
    GET_TILING_DATA(tilingData, tiling);
    AscendC::TPipe pipe;
    SampleCustomOp::Kernel<DTYPE_X> kernel;
    kernel.Init(pipe, x, y, z, tilingData);
    kernel.Process();
}

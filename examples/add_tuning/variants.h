// Seven ways to add two float16 vectors, each one step on from the last. This is plain Ascend C.
#pragma once

#include "kernel_operator.h"

namespace add_tuning {
using namespace AscendC;

struct Variant {
    bool vector;      // one Add for a tile, or a scalar loop over its elements
    uint32_t tile;    // elements
    uint8_t buffers;  // 2 lets the next tile load while this one is added and stored
    bool bypassL2;    // inputs are read once, so keep L2 for the output
    uint32_t gap;     // bytes between the queues; 256 puts x and y in different bank groups
};

// The cores share `rows` of `columns` elements; a row is a whole number of blocks.
__aicore__ inline void AddRows(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t rows, int64_t columns, const Variant &variant)
{
    const int64_t begin = rows * GetBlockIdx() / GetBlockNum() * columns;
    const int64_t end = rows * (GetBlockIdx() + 1) / GetBlockNum() * columns;
    GlobalTensor<half> xGm, yGm, zGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(x));
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(y));
    zGm.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(z));
    if (variant.bypassL2) {
        xGm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        yGm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    }

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    TBuf<TPosition::VECCALC> gap;
    pipe.InitBuffer(xQueue, variant.buffers, variant.tile * sizeof(half));
    if (variant.gap != 0) {
        pipe.InitBuffer(gap, variant.gap);
    }
    pipe.InitBuffer(yQueue, variant.buffers, variant.tile * sizeof(half));
    pipe.InitBuffer(zQueue, variant.buffers, variant.tile * sizeof(half));

    for (int64_t start = begin; start < end; start += variant.tile) {
        const uint32_t count = static_cast<uint32_t>(end - start < variant.tile ? end - start : variant.tile);
        LocalTensor<half> xTile = xQueue.AllocTensor<half>();
        LocalTensor<half> yTile = yQueue.AllocTensor<half>();
        DataCopy(xTile, xGm[start], count);
        DataCopy(yTile, yGm[start], count);
        xQueue.EnQue(xTile);
        yQueue.EnQue(yTile);

        xTile = xQueue.DeQue<half>();
        yTile = yQueue.DeQue<half>();
        LocalTensor<half> zTile = zQueue.AllocTensor<half>();
        if (variant.vector) {
            Add(zTile, xTile, yTile, static_cast<int32_t>(count));
        } else {
            // The compiler adds the flags to and from the scalar pipe.
            for (uint32_t i = 0; i < count; ++i) {
                zTile.SetValue(i, static_cast<half>(static_cast<float>(xTile.GetValue(i)) +
                                                    static_cast<float>(yTile.GetValue(i))));
            }
        }
        zQueue.EnQue(zTile);
        xQueue.FreeTensor(xTile);
        yQueue.FreeTensor(yTile);

        zTile = zQueue.DeQue<half>();
        DataCopy(zGm[start], zTile, count);
        zQueue.FreeTensor(zTile);
    }
}
}  // namespace add_tuning

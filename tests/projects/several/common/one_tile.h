// Moves whole blocks that fit one tile, around a step that computes them.
#ifndef ONE_TILE_H
#define ONE_TILE_H

#include "kernel_operator.h"

template <typename T>
class OneTile {
public:
    __aicore__ inline OneTile(AscendC::TPipe &pipe, uint32_t length) : length_(length)
    {
        pipe.InitBuffer(in_, 2, length * sizeof(T));
        pipe.InitBuffer(out_, 1, length * sizeof(T));
    }

    __aicore__ inline AscendC::LocalTensor<T> Load(GM_ADDR address)
    {
        AscendC::LocalTensor<T> tile = in_.template AllocTensor<T>();
        AscendC::DataCopy(tile, Global(address), length_);
        in_.EnQue(tile);
        return in_.template DeQue<T>();
    }

    __aicore__ inline void Free(AscendC::LocalTensor<T> &tile) { in_.FreeTensor(tile); }

    __aicore__ inline AscendC::LocalTensor<T> Result() { return out_.template AllocTensor<T>(); }

    __aicore__ inline void Store(GM_ADDR address, AscendC::LocalTensor<T> tile)
    {
        out_.EnQue(tile);
        tile = out_.template DeQue<T>();
        AscendC::DataCopy(Global(address), tile, length_);
        out_.FreeTensor(tile);
    }

private:
    __aicore__ inline AscendC::GlobalTensor<T> Global(GM_ADDR address)
    {
        AscendC::GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer((__gm__ T *)address, length_);
        return tensor;
    }

    AscendC::TQue<AscendC::QuePosition::VECIN, 2> in_;
    AscendC::TQue<AscendC::QuePosition::VECOUT, 1> out_;
    uint32_t length_;
};

#endif

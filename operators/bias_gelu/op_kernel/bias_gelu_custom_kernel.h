#ifndef BIAS_GELU_CUSTOM_KERNEL_H
#define BIAS_GELU_CUSTOM_KERNEL_H

#include "kernel_operator.h"

#include "bias_gelu_custom_tiling_data.h"
#include "tiles.h"

namespace BiasGeluCustomOp {
using namespace Tiles;

template <typename T>
class Kernel {
public:
    __aicore__ inline void Run(TPipe &pipe, GM_ADDR x, GM_ADDR bias, GM_ADDR y, const TilingData &tiling)
    {
        mover_.Init(pipe, TILE_LENGTH);
        x_ = Allocate(pipe, TILE_LENGTH);
        bias_ = Allocate(pipe, TILE_LENGTH);
        square_ = Allocate(pipe, TILE_LENGTH);
        series_ = Allocate(pipe, TILE_LENGTH);

        // A core takes a piece of the columns down all its rows, so that it loads each part of the bias once.
        const Span tiles = Split(tiling.pieces * tiling.groups, GetBlockNum(), GetBlockIdx());
        for (int64_t tile = tiles.first; tile < tiles.End(); ++tile) {
            const Span rows = Split(tiling.rows, tiling.groups, tile % tiling.groups);
            const Span units = Split(tiling.columns / tiling.unit, tiling.pieces, tile / tiling.groups);
            const int64_t column = units.first * tiling.unit;
            const int32_t width = static_cast<int32_t>(units.count * tiling.unit);
            // A core's first group is its longest.
            if (tile == tiles.first || rows.first == 0) {
                LoadBias(pipe, bias, column, width, static_cast<int32_t>(rows.count));
            }
            const int64_t first = rows.first * tiling.columns + column;
            const int32_t count = static_cast<int32_t>(rows.count) * width;
            mover_.Load(x_, x, first, count, &bias_);
            if (tiling.tanh != 0) {
                // Exact, since (1 + tanh(u)) / 2 is sigmoid(2 u).
                const float terms[] = {1.59576912f, 0.0713548163f};
                Gelu(terms, count);
            } else {
                // A minimax fit, which is within 2e-7 of the form with erf.
                const float terms[] = {1.59576619f,    0.0726777837f,  -7.47056256e-5f, -1.07524313e-4f,
                                       7.47822742e-6f, -2.3516408e-7f, 2.82946999e-9f};
                Gelu(terms, count);
            }
            mover_.Store(y, first, x_, count);
        }
    }

private:
    // Once for each row of the tile, so that one call adds it to them all.
    __aicore__ inline void LoadBias(TPipe &pipe, GM_ADDR bias, int64_t column, int32_t width, int32_t rows)
    {
        if (width % BLOCK_FLOATS != 0 && rows > 1) {
            View repeated;
            repeated.Init(pipe, x_, Axis{rows, 0}, Axis{width, 1});
            mover_.Load(x_, bias, column, width);
            repeated.Copy(bias_, x_, rows * width);
            return;
        }
        mover_.Load(bias_, bias, column, width);
        for (int32_t done = 1; done < rows; done *= 2) {
            Muls(bias_[done * width], bias_, 1.0f, (done < rows - done ? done : rows - done) * width);
            PipeBarrier<PIPE_V>();
        }
    }

    // x * sigmoid(x * P(x * x)), where P has these terms, lowest first. Nothing cancels, even far below 0.
    template <int32_t TERMS>
    __aicore__ inline void Gelu(const float (&terms)[TERMS], int32_t count)
    {
        // Past these limits the result is 0 or x, to well within the fit. They keep Exp and the series from
        // overflowing.
        Maxs(x_, x_, -10.0f, count);
        PipeBarrier<PIPE_V>();
        Mul(square_, x_, x_, count);
        PipeBarrier<PIPE_V>();
        Mins(square_, square_, 36.0f, count);
        PipeBarrier<PIPE_V>();
        Muls(series_, square_, -terms[TERMS - 1], count);
        for (int32_t term = TERMS - 2; term >= 0; --term) {
            PipeBarrier<PIPE_V>();
            Adds(series_, series_, -terms[term], count);
            PipeBarrier<PIPE_V>();
            Mul(series_, series_, term == 0 ? x_ : square_, count);
        }
        PipeBarrier<PIPE_V>();
        Exp(series_, series_, count);
        PipeBarrier<PIPE_V>();
        Adds(series_, series_, 1.0f, count);
        PipeBarrier<PIPE_V>();
        Div(x_, x_, series_, count);
    }

    Mover<T> mover_;
    LocalTensor<float> x_;
    LocalTensor<float> bias_;
    LocalTensor<float> square_;
    LocalTensor<float> series_;
};
}  // namespace BiasGeluCustomOp

#endif

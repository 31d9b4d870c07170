#ifndef MASKED_SUM_CUSTOM_KERNEL_H
#define MASKED_SUM_CUSTOM_KERNEL_H

#include "kernel_operator.h"

#include "factor.h"
#include "masked_sum_custom_tiling_data.h"
#include "tiles.h"

namespace MaskedSumCustomOp {
using namespace Tiles;

// A job adds its tiles up element by element. The total is then [outer, terms, inner], and is folded along `terms`.
template <typename T>
class Kernel {
public:
    __aicore__ inline void Run(TPipe &pipe, GM_ADDR x, GM_ADDR w, GM_ADDR mask, GM_ADDR y, const TilingData &tiling)
    {
        Init(pipe, w, mask, tiling);
        const Span batches = Split(tiling.batches, GetBlockNum(), GetBlockIdx());
        for (int64_t batch = batches.first; batch < batches.End(); ++batch) {
            const Span jobs = Split(tiling.jobs, tiling.batches, batch);
            int32_t count = 0;
            for (int64_t job = jobs.first; job < jobs.End(); ++job) {
                Accumulate(x, job, tiling);
                const LocalTensor<float> results = Fold();
                const int32_t height = Locate(job, 0, tiling).height;
                const int32_t added =
                    tiling.axis == tiling.cut ? inner_ : height * static_cast<int32_t>(tiling.strides[Y][tiling.cut]);
                if (jobs.count == 1) {
                    mover_.Store(y, Locate(job, 0, tiling).first[Y], results, added);
                } else {
                    Collect(results, count, added);
                    count += added;
                }
            }
            if (count != 0) {
                mover_.Store(y, Locate(jobs.first, 0, tiling).first[Y], batch_, count);
            }
        }
    }

private:
    struct Tile {
        int64_t first[TENSORS];
        int32_t height;  // along the axis that is cut
    };

    __aicore__ inline void Init(TPipe &pipe, GM_ADDR w, GM_ADDR mask, const TilingData &tiling)
    {
        mover_.Init(pipe, TILE_LENGTH);
        x_ = Allocate(pipe, TILE_LENGTH);
        total_ = Allocate(pipe, TILE_LENGTH);
        scratch_ = Allocate(pipe, TILE_LENGTH);
        batch_ = Allocate(pipe, MAX_BATCH_RESULTS);
        const int32_t height = Locate(0, 0, tiling).height;
        w_.Init(pipe, scratch_, w, W, height, tiling);
        mask_.Init(pipe, scratch_, mask, MASK, height, tiling);
        for (int32_t axis = tiling.cut; axis < tiling.rank; ++axis) {
            const int32_t size = axis == tiling.cut ? height : static_cast<int32_t>(tiling.sizes[axis]);
            (axis < tiling.axis ? outer_ : axis == tiling.axis ? terms_ : inner_) *= size;
        }
        if (terms_ > 1 && outer_ > 1) {
            const Axis axes[] = {{terms_, inner_}, {outer_, terms_ * inner_}, {inner_, 1}};
            termsFirst_.Init(pipe, scratch_, axes, 3);
        }
        if (terms_ > 1 && outer_ * inner_ % BLOCK_FLOATS != 0) {
            aligned_.Init(pipe, scratch_, Axis{1, 0}, Axis{terms_ / 2 * outer_ * inner_, 1});
        }
    }

    // Jobs count through the axes up to the cut, and steps along the summed one.
    __aicore__ inline Tile Locate(int64_t job, int64_t step, const TilingData &tiling) const
    {
        Tile tile{};
        for (int32_t axis = tiling.cut; axis >= 0; --axis) {
            const int64_t places = axis == tiling.cut ? tiling.pieces : tiling.sizes[axis];
            const Span span = Split(tiling.sizes[axis], places, axis == tiling.axis ? step : job % places);
            job /= axis == tiling.axis ? 1 : places;
            tile.height = axis == tiling.cut ? static_cast<int32_t>(span.count) : tile.height;
            for (int32_t tensor = 0; tensor < TENSORS; ++tensor) {
                tile.first[tensor] += span.first * tiling.strides[tensor][axis];
            }
        }
        return tile;
    }

    __aicore__ inline void Accumulate(GM_ADDR x, int64_t job, const TilingData &tiling)
    {
        Duplicate(total_, 0.0f, outer_ * terms_ * inner_);
        for (int64_t step = 0; step < tiling.steps; ++step) {
            const Tile tile = Locate(job, step, tiling);
            const int32_t count = tile.height * static_cast<int32_t>(tiling.strides[X][tiling.cut]);
            mover_.Load(x_, x, tile.first[X], count);
            w_.Multiply(mover_, x_, tile.first[W], tile.height, count);
            mask_.Multiply(mover_, x_, tile.first[MASK], tile.height, count);
            Add(total_, total_, x_, count);
        }
        PipeBarrier<PIPE_V>();
    }

    // Puts the terms first, and adds the later half of them to the earlier until one is left.
    __aicore__ inline LocalTensor<float> Fold()
    {
        const int32_t width = outer_ * inner_;
        LocalTensor<float> sums = total_;
        if (terms_ > 1 && outer_ > 1) {
            sums = x_;
            termsFirst_.Copy(sums, total_, terms_ * width);
        }
        for (int32_t terms = terms_; terms > 1; terms -= terms / 2) {
            const int32_t count = terms / 2 * width;
            const int32_t later = terms * width - count;
            if (later % BLOCK_FLOATS == 0) {
                Add(sums, sums, sums[later], count);
            } else {
                aligned_.Copy(scratch_, sums, count, later);
                Add(sums, sums, scratch_, count);
            }
            PipeBarrier<PIPE_V>();
        }
        return sums;
    }

    // For results that are too few to store by themselves.
    __aicore__ inline void Collect(const LocalTensor<float> &results, int32_t at, int32_t count)
    {
        Wait<HardEvent::V_S>();
        for (int32_t i = 0; i < count; ++i) {
            batch_.SetValue(at + i, results.GetValue(i));
        }
        Wait<HardEvent::S_V>();
    }

    Mover<T> mover_;
    Factor<T> w_;
    Factor<T> mask_;
    int32_t outer_ = 1;
    int32_t terms_ = 1;
    int32_t inner_ = 1;
    LocalTensor<float> x_;
    LocalTensor<float> total_;
    LocalTensor<float> scratch_;
    LocalTensor<float> batch_;
    View termsFirst_;
    View aligned_;
};
}  // namespace MaskedSumCustomOp

#endif

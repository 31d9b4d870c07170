// The kernel, for the operator's entry and for a direct launch.
#ifndef ADD_CUSTOM_KERNEL_H
#define ADD_CUSTOM_KERNEL_H

// No tensor here carries a shape, and leaving it out makes each cheaper to copy.
#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 0
#endif

#include "kernel_operator.h"

#include "add_custom_adder.h"
#include "add_custom_operand.h"
#include "add_custom_tiling_data.h"

namespace AddCustomOp {
// One core's share of the flat output, a tile at a time.
template <typename X, typename Y>
class KernelAddCustom {
public:
    using T = std::conditional_t<std::is_same<X, Y>::value, X, float>;
    using Lane = typename Adder<T>::Lane;

    __aicore__ inline void Init(TPipe &pipe, GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddCustomTilingData &tiling)
    {
        constexpr int64_t unitLanes = UNIT_BYTES / sizeof(Lane);
        const int64_t core = GetBlockIdx();
        const int64_t extra = tiling.coresWithExtraUnit;
        begin_ = (core * tiling.unitsPerCore + Smaller(core, extra)) * unitLanes;
        end_ = Smaller(begin_ + (tiling.unitsPerCore + (core < extra ? 1 : 0)) * unitLanes, tiling.totalLanes);
        tileLanes_ = tiling.tileLanes;

        x_.Init(pipe, x, tiling.x, tileLanes_);
        y_.Init(pipe, y, tiling.y, tileLanes_);
        zGm_.SetGlobalBuffer(reinterpret_cast<__gm__ Lane *>(z));
        pipe.InitBuffer(zQueue_, BUFFER_NUM, tileLanes_ * sizeof(Lane));
        adder_.Init(pipe);
    }

    __aicore__ inline void Process()
    {
        constexpr uint32_t blockLanes = BLOCK_BYTES / sizeof(Lane);
        const bool stepsBack = STORES_WHOLE_BLOCKS && end_ > blockLanes && end_ % blockLanes != 0;
        const int64_t stop = stepsBack ? end_ - end_ % blockLanes : end_;
        for (int64_t start = begin_; start < stop; start += tileLanes_) {
            ProcessTile(Span{start, static_cast<uint32_t>(Smaller<int64_t>(tileLanes_, stop - start))});
        }
        // A whole block that ends where the output does. It overlaps the last tile, which is this core's too.
        if (stepsBack) {
            PipeBarrier<PIPE_MTE3>();
            ProcessTile(Span{end_ - blockLanes, blockLanes});
        }
        x_.Finish();
        y_.Finish();
    }

private:
    __aicore__ inline void ProcessTile(const Span &tile)
    {
        CopyIn(tile);
        Compute(tile);
        CopyOut(tile);
    }

    __aicore__ inline void CopyIn(const Span &tile)
    {
        x_.CopyIn(tile);
        y_.CopyIn(tile);
    }

    __aicore__ inline void Compute(const Span &tile)
    {
        x_.BeginTile(tile);
        y_.BeginTile(tile);
        LocalTensor<Lane> z = zQueue_.template AllocTensor<Lane>();
        for (uint32_t done = 0; done < tile.count;) {
            const uint32_t count = x_.Limit(y_.Limit(Smaller(tile.count - done, Adder<T>::MAX_LANES)));
            AddRun(z[done], done, count);
            x_.Advance(count);
            y_.Advance(count);
            done += count;
        }
        zQueue_.EnQue(z);
        x_.EndTile();
        y_.EndTile();
    }

    __aicore__ inline void AddRun(const LocalTensor<Lane> &z, uint32_t done, uint32_t count)
    {
        // A 64-bit element is two different lanes, so it is never a column.
        if constexpr (sizeof(T) == sizeof(Lane)) {
            if (x_.IsColumn()) {
                return adder_.AddScalar(z, y_.Lanes(done), x_.Value(), count);
            }
            if (y_.IsColumn()) {
                return adder_.AddScalar(z, x_.Lanes(done), y_.Value(), count);
            }
        }
        adder_.AddVector(z, x_.Lanes(done), y_.Lanes(done), count);
    }

    __aicore__ inline void CopyOut(const Span &tile)
    {
        LocalTensor<Lane> z = zQueue_.template DeQue<Lane>();
        StoreLanes(zGm_[tile.first], z, tile.count);
        zQueue_.FreeTensor(z);
    }

    Operand<Lane, std::conditional_t<std::is_same<X, T>::value, Lane, X>> x_;
    Operand<Lane, std::conditional_t<std::is_same<Y, T>::value, Lane, Y>> y_;
    Adder<T> adder_;
    GlobalTensor<Lane> zGm_;
    TQue<TPosition::VECOUT, 1> zQueue_;
    int64_t begin_;
    int64_t end_;
    uint32_t tileLanes_;
};

// X and Y are alike, or one is float and the other half or bfloat16_t.
template <typename X, typename Y = X>
__aicore__ inline void RunAddCustom(GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddCustomTilingData &tiling)
{
    if (tiling.totalLanes == 0) {
        return;
    }
    // Outside the kernel object, so that the compiler can keep that object's members in registers.
    TPipe pipe;
    KernelAddCustom<X, Y> kernel;
    kernel.Init(pipe, x, y, z, tiling);
    kernel.Process();
}
}  // namespace AddCustomOp

#endif

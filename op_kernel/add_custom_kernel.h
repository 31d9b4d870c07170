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
#include "add_custom_share.h"

namespace AddCustomOp {
// One core's share of the output, a tile at a time.
template <typename X, typename Y>
class KernelAddCustom {
public:
    using T = std::conditional_t<std::is_same<X, Y>::value, X, float>;
    using Lane = typename Adder<T>::Lane;

    __aicore__ inline void Init(TPipe &pipe, GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddCustomTilingData &tiling)
    {
        const OuterAxis &tileAxis = tiling.outer[tiling.tileAxis];
        stripLanes_ = tiling.stripLanes;
        zPlaneStride_ = tileAxis.zStride;
        x_.Init(pipe, x, tiling.x, tileAxis.xStride, stripLanes_, tiling.tilePlanes);
        y_.Init(pipe, y, tiling.y, tileAxis.yStride, stripLanes_, tiling.tilePlanes);
        zGm_.SetGlobalBuffer(reinterpret_cast<__gm__ Lane *>(z));
        pipe.InitBuffer(zQueue_, BUFFER_NUM, tiling.tilePlanes * stripLanes_ * sizeof(Lane));
        adder_.Init(pipe);
        share_.Init(tiling);
    }

    __aicore__ inline void Process(const AddCustomTilingData &tiling)
    {
        constexpr uint32_t blockLanes = BLOCK_BYTES / sizeof(Lane);
        const int64_t end = share_.endLane;
        const bool stepsBack = STORES_WHOLE_BLOCKS && end > blockLanes && end % blockLanes != 0;
        const int64_t stop = stepsBack ? end - end % blockLanes : end;
        for (int64_t start = share_.firstLane; start < stop; start += stripLanes_) {
            ProcessStrip(tiling, Span{start, static_cast<uint32_t>(Smaller<int64_t>(stripLanes_, stop - start))});
        }
        // A whole block that ends where the output does. It overlaps the last strip, which is this core's too.
        if (stepsBack) {
            PipeBarrier<PIPE_MTE3>();
            ProcessStrip(tiling, Span{end - blockLanes, blockLanes});
        }
        x_.Release();
        y_.Release();
    }

private:
    __aicore__ inline void ProcessStrip(const AddCustomTilingData &tiling, const Span &strip)
    {
        for (int64_t plane = share_.firstPlane; plane < share_.endPlane;) {
            const Planes planes = share_.TileAt(tiling, plane);
            CopyIn(strip, planes);
            Compute(strip, planes);
            CopyOut(strip, planes);
            plane += planes.count;
        }
    }

    // Gather is slow, so an operand that needs it goes first, and is expanded while the other is on its way.
    __aicore__ inline void CopyIn(const Span &strip, const Planes &planes)
    {
        if (y_.Gathers()) {
            y_.CopyIn(strip, planes.y, planes.count);
            x_.CopyIn(strip, planes.x, planes.count);
        } else {
            x_.CopyIn(strip, planes.x, planes.count);
            y_.CopyIn(strip, planes.y, planes.count);
        }
    }

    __aicore__ inline void BeginPlane(const Span &strip, uint32_t plane)
    {
        if (y_.Gathers()) {
            y_.BeginPlane(strip, plane);
            x_.BeginPlane(strip, plane);
        } else {
            x_.BeginPlane(strip, plane);
            y_.BeginPlane(strip, plane);
        }
    }

    __aicore__ inline void Compute(const Span &strip, const Planes &planes)
    {
        LocalTensor<Lane> z = zQueue_.template AllocTensor<Lane>();
        for (uint32_t plane = 0; plane < planes.count; ++plane) {
            BeginPlane(strip, plane);
            for (uint32_t done = 0; done < strip.count;) {
                const uint32_t count = x_.Limit(y_.Limit(Smaller(strip.count - done, Adder<T>::MAX_LANES)));
                AddRun(z[plane * stripLanes_ + done], done, count);
                x_.Advance(count);
                y_.Advance(count);
                done += count;
            }
            adder_.Finish();
        }
        zQueue_.EnQue(z);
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

    __aicore__ inline void CopyOut(const Span &strip, const Planes &planes)
    {
        LocalTensor<Lane> z = zQueue_.template DeQue<Lane>();
        StoreBursts(zGm_[planes.z + strip.first], z, Bursts{planes.count, strip.count, zPlaneStride_, stripLanes_});
        zQueue_.FreeTensor(z);
    }

    Operand<Lane, std::conditional_t<std::is_same<X, T>::value, Lane, X>> x_;
    Operand<Lane, std::conditional_t<std::is_same<Y, T>::value, Lane, Y>> y_;
    Adder<T> adder_;
    GlobalTensor<Lane> zGm_;
    TQue<TPosition::VECOUT, 1> zQueue_;
    Share share_;
    int64_t zPlaneStride_;
    uint32_t stripLanes_;
};

// X and Y are alike, or one is float and the other half or bfloat16_t.
template <typename X, typename Y = X>
__aicore__ inline void RunAddCustom(GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddCustomTilingData &tiling)
{
    if (tiling.planeCount == 0) {
        return;
    }
    // Outside the kernel object, so that the compiler can keep that object's members in registers.
    TPipe pipe;
    KernelAddCustom<X, Y> kernel;
    kernel.Init(pipe, x, y, z, tiling);
    kernel.Process(tiling);
}
}  // namespace AddCustomOp

#endif

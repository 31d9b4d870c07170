// Expands a broadcast operand to a whole strip with Gather, which needs no alignment of planes and exists on every
// chip.
#ifndef ADD_CUSTOM_EXPANDER_H
#define ADD_CUSTOM_EXPANDER_H

#include <type_traits>

#include "add_custom_offsets.h"

namespace AddCustomOp {
template <typename Lane>
class Expander {
public:
    __aicore__ inline void Init(TPipe &pipe, const OperandTiling &tiling, uint32_t stripLanes, uint32_t bufferLanes)
    {
        chunkAxis_ = tiling.chunkAxis;
        chunkLanes_ = tiling.chunkLanes;
        periodLanes_ = tiling.periodLanes;
        pipe.InitBuffer(stripBuf_, stripLanes * sizeof(Lane));
        offsets_.Init(pipe, tiling);
        if constexpr (WIDENED) {
            pipe.InitBuffer(wideWindowBuf_, bufferLanes * sizeof(half));
            pipe.InitBuffer(wideChunkBuf_, GATHER_LANES * sizeof(half));
        }
    }

    __aicore__ inline void SetWindow(const LocalTensor<Lane> &window, uint32_t lanes)
    {
        expanded_.count = 0;
        if constexpr (WIDENED) {
            window_ = wideWindowBuf_.template Get<half>();
            Cast(window_, window, RoundMode::CAST_NONE, lanes);
        } else {
            window_ = window.template ReinterpretCast<Word>();
        }
    }

    __aicore__ inline void Prepare(const Layout &layout, const Span &strip) { offsets_.Prepare(layout, strip); }

    // The operand's lanes for this plane of the tile start at `planeInWindow`.
    __aicore__ inline LocalTensor<Lane> Expand(const Layout &layout, const Span &strip, const Placement &placement,
                                               uint32_t planeInWindow)
    {
        const LocalTensor<Lane> result = stripBuf_.template Get<Lane>();
        if (planeInWindow == expandedPlane_ && IsExpanded(layout, strip)) {
            return result;
        }
        for (uint32_t done = 0; done < strip.count;) {
            const Span rest{strip.first + done, strip.count - done};
            const uint32_t copied = CopyPeriods(layout, result, done, rest);
            if (copied != 0) {
                done += copied;
                continue;
            }
            const Span chunk{rest.first, Smaller(chunkLanes_, rest.count)};
            const uint32_t origin = offsets_.Place(layout, placement, chunk, done);
            GatherChunk(result[done], window_[planeInWindow + origin], chunk.count);
            done += chunk.count;
        }
        PipeBarrier<PIPE_V>();
        expanded_ = strip;
        expandedPlane_ = planeInWindow;
        return result;
    }

private:
    // Gather moves only 16- and 32-bit words, so bytes travel as half.
    static constexpr bool WIDENED = sizeof(Lane) == 1;
    using Word = std::conditional_t<sizeof(Lane) == sizeof(float), float, half>;

    // Whether the strip's lanes are those that were last expanded, as they are further along a broadcast axis.
    __aicore__ inline bool IsExpanded(const Layout &layout, const Span &strip) const
    {
        const uint32_t axis = layout.stripAxis;
        if (strip.count > expanded_.count || strip.first == expanded_.first) {
            return strip.count <= expanded_.count;
        }
        return layout.LanesInFirstSweep(axis, strip) == strip.count &&
               layout.Phase(axis, strip.first) == layout.Phase(axis, expanded_.first) &&
               layout.SlabSource(axis, strip.first) == layout.SlabSource(axis, expanded_.first) &&
               layout.LanesInFirstSweep(axis, expanded_) >= strip.count;
    }

    // Gather is far slower than a copy. So once a period of this sweep is there, copies double it. They end on a
    // chunk, which keeps the table's phase. Returns how many lanes of `rest` were filled.
    __aicore__ inline uint32_t CopyPeriods(const Layout &layout, const LocalTensor<Lane> &result, uint32_t done,
                                           const Span &rest)
    {
        if (layout.strides[chunkAxis_] != 0) {
            return 0;
        }
        const uint32_t behind = static_cast<uint32_t>(Smaller<int64_t>(done, layout.IntoSweep(chunkAxis_, rest.first)));
        const uint32_t back = behind / periodLanes_ * periodLanes_;
        const uint32_t most = Smaller(back, layout.LanesInFirstSweep(chunkAxis_, rest));
        const uint32_t count = most == rest.count ? most : most / chunkLanes_ * chunkLanes_;
        if (count != 0) {
            PipeBarrier<PIPE_V>();
            CopyBlocks(result[done], result[done - back], RoundUpToBlock<Lane>(count));
        }
        return count;
    }

    __aicore__ static inline void CopyBlocks(const LocalTensor<Lane> &dst, const LocalTensor<Lane> &src, uint32_t count)
    {
#if __CCE_AICORE__ == 300
        // Huawei lists DataCopy within UB as unsupported on the 310B. Adding an integer 0 keeps every bit.
        Adds(dst.template ReinterpretCast<int16_t>(), src.template ReinterpretCast<int16_t>(), static_cast<int16_t>(0),
             static_cast<int32_t>(count * sizeof(Lane) / sizeof(int16_t)));
#else
        DataCopy(dst, src, count);
#endif
    }

    __aicore__ inline void GatherChunk(const LocalTensor<Lane> &dst, const LocalTensor<Word> &source, uint32_t count)
    {
        const LocalTensor<uint32_t> offsets = offsets_.Get();
        PipeBarrier<PIPE_V>();
        if constexpr (WIDENED) {
            const LocalTensor<half> wide = wideChunkBuf_.template Get<half>();
            Gather(wide, source, offsets, 0, count);
            PipeBarrier<PIPE_V>();
            Cast(dst, wide, RoundMode::CAST_NONE, count);
        } else {
            Gather(dst.template ReinterpretCast<Word>(), source, offsets, 0, count);
        }
    }

    TBuf<TPosition::VECCALC> stripBuf_;
    TBuf<TPosition::VECCALC> wideWindowBuf_;
    TBuf<TPosition::VECCALC> wideChunkBuf_;
    ChunkOffsets<Word> offsets_;
    LocalTensor<Word> window_;
    Span expanded_{0, 0};  // the lanes of the plane that stripBuf_ was last expanded for
    uint32_t expandedPlane_ = 0;
    uint32_t periodLanes_;
    uint32_t chunkAxis_;
    uint32_t chunkLanes_;
};
}  // namespace AddCustomOp

#endif

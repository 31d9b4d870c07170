// One input, presented to the adder as runs of lanes or single values that line up with a strip of the output.
#ifndef ADD_CUSTOM_OPERAND_H
#define ADD_CUSTOM_OPERAND_H

#include "add_custom_expander.h"
#include "add_custom_layout.h"
#include "add_custom_widener.h"

#if __CCE_AICORE__ == 200
#include "add_custom_copy_310p.h"
#else
#include "add_custom_copy_pad.h"
#endif

namespace AddCustomOp {
// GM holds `Stored` lanes, which are widened as soon as they reach UB if they are narrower than the adder's.
template <typename Lane, typename Stored>
class Operand {
public:
    __aicore__ inline void Init(TPipe &pipe, GM_ADDR address, const OperandTiling &tiling, int64_t planeStride,
                                uint32_t stripLanes, uint32_t tilePlanes)
    {
        mode_ = tiling.mode;
        planeStride_ = planeStride;
        windowLanes_ = tiling.windowLanes;
        gm_.SetGlobalBuffer(reinterpret_cast<__gm__ Stored *>(address));
#if __CCE_AICORE__ == 220 || __CCE_AICORE__ == 310
        if (tiling.bypassL2 != 0) {
            gm_.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        }
#endif
        if (mode_ != OperandMode::FLAT) {
            layout_.Init(tiling);
        }
        if (mode_ == OperandMode::COLUMN) {
            return;
        }
        const uint32_t bufferLanes = OwnPlanes(tilePlanes) * windowLanes_;
        pipe.InitBuffer(queue_, BUFFER_NUM, bufferLanes * sizeof(Stored));
        widener_.Init(pipe, bufferLanes);
        if (mode_ == OperandMode::GATHER) {
            expander_.Init(pipe, tiling, stripLanes, bufferLanes);
        }
        pipe.InitBuffer(bankGap_, BANK_GAP_BYTES);
    }

    // `base` is the operand's first lane in the tile's first plane. What is in UB stays for as long as it serves.
    __aicore__ inline void CopyIn(const Span &strip, int64_t base, uint32_t planes)
    {
        const bool samePlanes = base == base_ && OwnPlanes(planes) <= windowPlanes_;
        base_ = base;
        if (mode_ == OperandMode::COLUMN) {
            return;
        }
        const bool flat = mode_ == OperandMode::FLAT;
        const uint32_t split = flat ? strip.count : layout_.LanesInFirstSweep(layout_.stripAxis, strip);
        const bool crosses = split < strip.count;
        const Span head = flat ? strip : layout_.Source(Span{strip.first, split});
        const Span tail = crosses ? layout_.Source(Span{strip.first + split, strip.count - split}) : head;
        if (!samePlanes || window_.Find(head) < 0 || window_.Find(tail) < 0) {
            window_ = Window<Stored>{{head, crosses ? tail : Span{0, 0}}};
            windowPlanes_ = OwnPlanes(planes);
            Release();
            Load();
        }
        placement_ = Placement{split, {window_.Find(head) - head.first, window_.Find(tail) - tail.first}};
        if (mode_ == OperandMode::GATHER) {
            expander_.Prepare(layout_, strip);
        }
    }

    __aicore__ inline void BeginPlane(const Span &strip, uint32_t plane)
    {
        Receive();
        planeBase_ = base_ + plane * planeStride_;
        const uint32_t planeInWindow = planeStride_ == 0 ? 0 : plane * windowLanes_;
        if (mode_ == OperandMode::GATHER) {
            lanes_ = expander_.Expand(layout_, strip, placement_, planeInWindow);
        } else if (mode_ != OperandMode::COLUMN) {
            lanes_ = held_[planeInWindow];
        }
        if (GoesByRow()) {
            cursor_.Seek(layout_, strip.first);
        }
    }

    // The longest run, up to `count`, that one instruction can take.
    __aicore__ inline uint32_t Limit(uint32_t count) const
    {
        return GoesByRow() ? static_cast<uint32_t>(Smaller<int64_t>(count, cursor_.LeftInRow(layout_))) : count;
    }

    __aicore__ inline bool Gathers() const { return mode_ == OperandMode::GATHER; }
    __aicore__ inline bool IsColumn() const { return mode_ == OperandMode::COLUMN; }
    __aicore__ inline Lane Value() const { return widener_.Widen(gm_.GetValue(planeBase_ + cursor_.Source())); }

    __aicore__ inline LocalTensor<Lane> Lanes(uint32_t laneInStrip) const
    {
        return lanes_[mode_ == OperandMode::ROW ? placement_.At(laneInStrip, cursor_.Source()) : laneInStrip];
    }

    __aicore__ inline void Advance(uint32_t count)
    {
        if (GoesByRow()) {
            cursor_.Advance(layout_, count);
        }
    }

    __aicore__ inline void Release()
    {
        if (holding_) {
            queue_.FreeTensor(loaded_);
            holding_ = false;
        }
    }

private:
    // One strip of an operand that is broadcast along the tile axis serves all those of a tile.
    __aicore__ inline uint32_t OwnPlanes(uint32_t planes) const { return planeStride_ == 0 ? 1 : planes; }
    __aicore__ inline bool GoesByRow() const { return mode_ == OperandMode::ROW || mode_ == OperandMode::COLUMN; }

    __aicore__ inline void Load()
    {
        const LocalTensor<Stored> buffer = queue_.template AllocTensor<Stored>();
        for (uint32_t i = 0; i < 2 && window_.spans[i].count != 0; ++i) {
            const Span &span = window_.spans[i];
            LoadBursts(buffer[i * window_.SecondAt()], gm_[base_ + span.first],
                       Bursts{windowPlanes_, span.count, planeStride_, windowLanes_});
        }
        queue_.EnQue(buffer);
        loading_ = true;
    }

    __aicore__ inline void Receive()
    {
        if (!loading_) {
            return;
        }
        const uint32_t lanes = (windowPlanes_ - 1) * windowLanes_ + window_.End();
        loaded_ = queue_.template DeQue<Stored>();
        held_ = widener_.Widen(loaded_, lanes);
        loading_ = false;
        holding_ = true;
        if (mode_ == OperandMode::GATHER) {
            expander_.SetWindow(held_, lanes);
        }
    }

    OperandMode mode_;
    GlobalTensor<Stored> gm_;
    TQue<TPosition::VECIN, 1> queue_;
    TBuf<TPosition::VECCALC> bankGap_;
    LocalTensor<Stored> loaded_;
    LocalTensor<Lane> held_;
    LocalTensor<Lane> lanes_;  // behind the current strip
    int64_t planeStride_;
    int64_t base_ = 0;
    int64_t planeBase_;
    uint32_t windowLanes_;
    uint32_t windowPlanes_ = 0;
    bool loading_ = false;
    bool holding_ = false;
    Layout layout_;
    RowCursor cursor_;
    Window<Stored> window_{};
    Placement placement_;
    Widener<Lane, Stored> widener_;
    Expander<Lane> expander_;
};
}  // namespace AddCustomOp

#endif

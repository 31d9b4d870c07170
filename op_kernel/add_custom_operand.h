// One input, presented to the adder as runs of lanes or single values that line up with the output tile.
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
    __aicore__ inline void Init(TPipe &pipe, GM_ADDR address, const OperandTiling &tiling, uint32_t tileLanes)
    {
        mode_ = tiling.mode;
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
        const uint32_t bufferLanes = HasWindow() ? tiling.windowLanes : tileLanes;
        pipe.InitBuffer(queue_, BUFFER_NUM, bufferLanes * sizeof(Stored));
        widener_.Init(pipe, bufferLanes);
        if (mode_ == OperandMode::GATHER) {
            expander_.Init(pipe, tiling, tileLanes);
        }
        pipe.InitBuffer(bankGap_, BANK_GAP_BYTES);
    }

    __aicore__ inline void CopyIn(const Span &tile)
    {
        if (mode_ == OperandMode::FLAT) {
            Load(Window<Stored>{{tile, Span{0, 0}}});
        } else if (HasWindow()) {
            PlaceWindow(tile);
        }
    }

    __aicore__ inline void BeginTile(const Span &tile)
    {
        if (loading_) {
            loaded_ = queue_.template DeQue<Stored>();
            lanes_ = widener_.Widen(loaded_, HasWindow() ? window_.End() : tile.count);
            loading_ = false;
            holding_ = true;
            if (mode_ == OperandMode::GATHER) {
                expander_.SetWindow(lanes_, window_.End());
            }
        }
        if (mode_ == OperandMode::GATHER) {
            lanes_ = expander_.Expand(layout_, tile, placement_);
        } else if (GoesByRow()) {
            cursor_.Seek(layout_, tile.first);
        }
    }

    // The longest run, up to `count`, that one instruction can take.
    __aicore__ inline uint32_t Limit(uint32_t count) const
    {
        return GoesByRow() ? static_cast<uint32_t>(Smaller<int64_t>(count, cursor_.LeftInRow(layout_))) : count;
    }

    __aicore__ inline bool IsColumn() const { return mode_ == OperandMode::COLUMN; }
    __aicore__ inline Lane Value() const { return widener_.Widen(gm_.GetValue(cursor_.Source())); }

    __aicore__ inline LocalTensor<Lane> Lanes(uint32_t laneInTile) const
    {
        return lanes_[mode_ == OperandMode::ROW ? placement_.At(laneInTile, cursor_.Source()) : laneInTile];
    }

    __aicore__ inline void Advance(uint32_t count)
    {
        if (GoesByRow()) {
            cursor_.Advance(layout_, count);
        }
    }

    // A window stays, since the next tile may read the same lanes.
    __aicore__ inline void EndTile()
    {
        if (mode_ == OperandMode::FLAT) {
            Finish();
        }
    }

    __aicore__ inline void Finish()
    {
        if (holding_) {
            queue_.FreeTensor(loaded_);
            holding_ = false;
        }
    }

private:
    __aicore__ inline bool HasWindow() const { return mode_ == OperandMode::ROW || mode_ == OperandMode::GATHER; }
    __aicore__ inline bool GoesByRow() const { return mode_ == OperandMode::ROW || mode_ == OperandMode::COLUMN; }

    __aicore__ inline void PlaceWindow(const Span &tile)
    {
        const uint32_t split = layout_.LanesInFirstSweep(layout_.tileAxis, tile);
        const bool crosses = split < tile.count;
        const Span head = layout_.Source(Span{tile.first, split});
        const Span tail = crosses ? layout_.Source(Span{tile.first + split, tile.count - split}) : head;
        if (window_.Find(head) < 0 || window_.Find(tail) < 0) {
            window_ = Window<Stored>{{head, crosses ? tail : Span{0, 0}}};
            Finish();
            Load(window_);
        }
        placement_ = Placement{split, {window_.Find(head) - head.first, window_.Find(tail) - tail.first}};
    }

    __aicore__ inline void Load(const Window<Stored> &window)
    {
        const LocalTensor<Stored> buffer = queue_.template AllocTensor<Stored>();
        LoadLanes(buffer, gm_[window.spans[0].first], window.spans[0].count);
        if (window.spans[1].count != 0) {
            LoadLanes(buffer[window.SecondAt()], gm_[window.spans[1].first], window.spans[1].count);
        }
        queue_.EnQue(buffer);
        loading_ = true;
    }

    OperandMode mode_;
    GlobalTensor<Stored> gm_;
    TQue<TPosition::VECIN, 1> queue_;
    TBuf<TPosition::VECCALC> bankGap_;
    LocalTensor<Stored> loaded_;
    LocalTensor<Lane> lanes_;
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

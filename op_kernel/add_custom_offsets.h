// The offsets from which Gather fills one chunk of a strip. Vector calls work them out, as seldom as possible.
#ifndef ADD_CUSTOM_OFFSETS_H
#define ADD_CUSTOM_OFFSETS_H

#include "add_custom_layout.h"

namespace AddCustomOp {
template <typename Word>
class ChunkOffsets {
public:
    __aicore__ inline void Init(TPipe &pipe, const OperandTiling &tiling)
    {
        chunkAxis_ = tiling.chunkAxis;
        chunkLanes_ = tiling.chunkLanes;
        seedLanes_ = Smaller(tiling.periodLanes, chunkLanes_);
        pipe.InitBuffer(rampBuf_, GATHER_TABLE_BYTES);
        pipe.InitBuffer(tableBuf_, GATHER_TABLE_BYTES);
        pipe.InitBuffer(offsetBuf_, GATHER_TABLE_BYTES);
        const LocalTensor<float> ramp = rampBuf_.template Get<float>();
        for (int32_t i = 0; i < static_cast<int32_t>(TABLE_SEED_LANES); ++i) {
            ramp.SetValue(i, static_cast<float>(i));
        }
        ExtendTable(ramp, seedLanes_, static_cast<float>(static_cast<int32_t>(TABLE_SEED_LANES)));
    }

    // Builds the first chunk's table while the data is on its way.
    __aicore__ inline void Prepare(const Layout &layout, const Span &strip)
    {
        if (tablePhase_ == NO_PHASE) {
            BuildTable(layout, layout.Phase(chunkAxis_, strip.first));
        }
    }

    // Returns the block of the window from which the chunk's offsets count. Where chunks lie whole blocks apart, the
    // same offsets serve them all. Gather's own base argument could not do this: it is not used alike on all chips.
    __aicore__ inline uint32_t Place(const Layout &layout, const Placement &placement, const Span &chunk,
                                     uint32_t laneInStrip)
    {
        BuildTable(layout, layout.Phase(chunkAxis_, chunk.first));
        const uint32_t first = placement.At(laneInStrip, layout.SlabSource(chunkAxis_, chunk.first));
        const uint32_t split = layout.LanesInFirstSweep(chunkAxis_, chunk);
        if (split == chunk.count) {
            const uint32_t shift = first % (BLOCK_BYTES / WORD_BYTES);
            if (shift != shift_ && shift != 0) {
                ShiftTable(shift, chunkLanes_);
            }
            shift_ = shift;
            return first - shift;
        }
        // A call cannot start inside a block, so the shift for the second sweep covers the first too, which is mended.
        const int64_t reached = (tablePhase_ + split) / layout.pitches[chunkAxis_] * layout.strides[chunkAxis_];
        const int64_t wanted = placement.At(laneInStrip + split, layout.SlabSource(chunkAxis_, chunk.first + split));
        ShiftTable(wanted - reached, chunk.count);
        ShiftTable(first, split);
        shift_ = NO_SHIFT;
        return 0;
    }

    __aicore__ inline LocalTensor<uint32_t> Get()
    {
        return (shift_ == 0 ? tableBuf_ : offsetBuf_).template Get<uint32_t>();
    }

private:
    static constexpr int32_t WORD_BYTES = sizeof(Word);
    static constexpr uint32_t NO_PHASE = 0xFFFFFFFFU;
    static constexpr uint32_t NO_SHIFT = 0xFFFFFFFFU;

    // table[i] is the byte offset, from the start of the first slab, of the operand lane behind lane i of a chunk.
    // Each time an axis steps, the offset moves by its stride less the way gone along the axis inside it.
    // Tiling picks chunks of whole slabs where it can, and then a core builds this once.
    __aicore__ inline void BuildTable(const Layout &layout, uint32_t phase)
    {
        if (phase == tablePhase_) {
            return;
        }
        tablePhase_ = phase;
        shift_ = NO_SHIFT;
        PipeBarrier<PIPE_V>();
        const LocalTensor<float> scratch = offsetBuf_.template Get<float>();
        const int32_t count = static_cast<int32_t>(seedLanes_);
        Adds(scratch, rampBuf_.template Get<float>(), static_cast<float>(static_cast<int32_t>(phase)), count);
        PipeBarrier<PIPE_V>();
        Muls(scratch, scratch, static_cast<float>(static_cast<int32_t>(layout.strides[0]) * WORD_BYTES), count);
        PipeBarrier<PIPE_V>();
        Cast(tableBuf_.template Get<int32_t>(), scratch, RoundMode::CAST_FLOOR, seedLanes_);
        PipeBarrier<PIPE_V>();
        for (uint32_t axis = 1; axis <= chunkAxis_; ++axis) {
            const int64_t move = layout.strides[axis] - layout.strides[axis - 1] * layout.dims[axis - 1];
            AddSteps(static_cast<int32_t>(phase), static_cast<int32_t>(layout.pitches[axis]), move);
        }
        const int64_t periodMove = seedLanes_ / layout.pitches[chunkAxis_] * layout.strides[chunkAxis_];
        RepeatTable(tableBuf_.template Get<int32_t>(), seedLanes_, chunkLanes_,
                    static_cast<int32_t>(periodMove) * WORD_BYTES);
    }

    // table[i] += floor((i + phase) / pitch) * move lanes. There is no integer division, but all values are below
    // 2^13, and the added half keeps a float product further from a whole number than it can err.
    __aicore__ inline void AddSteps(int32_t phase, int32_t pitch, int64_t move)
    {
        const LocalTensor<float> quotients = offsetBuf_.template Get<float>();
        const LocalTensor<int32_t> steps = offsetBuf_.template Get<int32_t>();
        const LocalTensor<int32_t> table = tableBuf_.template Get<int32_t>();
        const int32_t count = static_cast<int32_t>(seedLanes_);
        Adds(quotients, rampBuf_.template Get<float>(), static_cast<float>(phase) + 0.5f, count);
        PipeBarrier<PIPE_V>();
        Muls(quotients, quotients, 1.0f / static_cast<float>(pitch), count);
        PipeBarrier<PIPE_V>();
        Cast(steps, quotients, RoundMode::CAST_FLOOR, seedLanes_);
        PipeBarrier<PIPE_V>();
        Muls(steps, steps, static_cast<int32_t>(move) * WORD_BYTES, count);
        PipeBarrier<PIPE_V>();
        Add(table, table, steps, count);
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void ShiftTable(int64_t lanes, uint32_t count)
    {
        PipeBarrier<PIPE_V>();
        Adds(offsetBuf_.template Get<int32_t>(), tableBuf_.template Get<int32_t>(),
             static_cast<int32_t>(lanes) * WORD_BYTES, static_cast<int32_t>(count));
    }

    TBuf<TPosition::VECCALC> rampBuf_;
    TBuf<TPosition::VECCALC> tableBuf_;
    TBuf<TPosition::VECCALC> offsetBuf_;
    uint32_t chunkAxis_;
    uint32_t chunkLanes_;
    uint32_t seedLanes_;  // the part of the table that is worked out lane by lane
    uint32_t tablePhase_ = NO_PHASE;
    uint32_t shift_ = NO_SHIFT;  // how many lanes the offsets are ahead of the table
};
}  // namespace AddCustomOp

#endif

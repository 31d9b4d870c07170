// Index arithmetic: from a position in a plane to a lane of a broadcast operand.
#ifndef ADD_CUSTOM_LAYOUT_H
#define ADD_CUSTOM_LAYOUT_H

#include "add_custom_common.h"

namespace AddCustomOp {
// A step along an axis is a "slab" of the plane, and a whole pass along it a "sweep". A sweep of the strip axis is
// longer than a strip, so a strip lies in at most two, and within each it reads consecutive lanes of the operand.
struct Layout {
    int64_t dims[MAX_AXES];
    int64_t strides[MAX_AXES];  // operand lanes for each step; 0 where it is broadcast
    int64_t pitches[MAX_AXES];  // output lanes for each step
    uint32_t axisCount;
    uint32_t stripAxis;
    uint32_t slabSourceLanes;

    __aicore__ inline void Init(const OperandTiling &tiling)
    {
        axisCount = tiling.axisCount;
        stripAxis = tiling.stripAxis;
        int64_t sourceLanes = 1;
        int64_t outputLanes = 1;
        for (uint32_t axis = 0; axis < axisCount; ++axis) {
            const bool broadcast = (axis + tiling.innermostBroadcast) % 2 == 1;
            dims[axis] = tiling.dims[axis];
            strides[axis] = broadcast ? 0 : sourceLanes;
            pitches[axis] = outputLanes;
            if (axis == stripAxis) {
                slabSourceLanes = static_cast<uint32_t>(sourceLanes);
            }
            sourceLanes *= broadcast ? 1 : dims[axis];
            outputLanes *= dims[axis];
        }
    }

    // How far `position` is into its slab.
    __aicore__ inline uint32_t Phase(uint32_t slabAxis, int64_t position) const
    {
        return static_cast<uint32_t>(position % pitches[slabAxis]);
    }

    // The first operand lane of the slab that holds `position`.
    __aicore__ inline int64_t SlabSource(uint32_t slabAxis, int64_t position) const
    {
        int64_t source = 0;
        for (uint32_t axis = slabAxis; axis < axisCount; ++axis) {
            if (strides[axis] != 0) {
                source += position / pitches[axis] % dims[axis] * strides[axis];
            }
        }
        return source;
    }

    __aicore__ inline int64_t IntoSweep(uint32_t slabAxis, int64_t position) const
    {
        return position % (pitches[slabAxis] * dims[slabAxis]);
    }

    __aicore__ inline uint32_t LanesInFirstSweep(uint32_t slabAxis, const Span &output) const
    {
        const int64_t left = pitches[slabAxis] * dims[slabAxis] - IntoSweep(slabAxis, output.first);
        return static_cast<uint32_t>(Smaller<int64_t>(output.count, left));
    }

    // The operand lanes behind the slabs of the strip axis that `output`, a part of one sweep, touches.
    __aicore__ inline Span Source(const Span &output) const
    {
        const uint32_t slab = static_cast<uint32_t>(pitches[stripAxis]);
        const uint32_t slabs =
            strides[stripAxis] == 0 ? 1 : (Phase(stripAxis, output.first) + output.count + slab - 1) / slab;
        return Span{SlabSource(stripAxis, output.first), slabs * slabSourceLanes};
    }
};

// Walks a plane row by row, without a division for each.
class RowCursor {
public:
    __aicore__ inline void Seek(const Layout &layout, int64_t position)
    {
        source_ = 0;
        for (uint32_t axis = 0; axis < layout.axisCount; ++axis) {
            index_[axis] = position / layout.pitches[axis] % layout.dims[axis];
            source_ += index_[axis] * layout.strides[axis];
        }
    }

    // `count` reaches at most to the end of the row.
    __aicore__ inline void Advance(const Layout &layout, uint32_t count)
    {
        index_[0] += count;
        source_ += count * layout.strides[0];
        for (uint32_t axis = 1; axis < layout.axisCount && index_[axis - 1] == layout.dims[axis - 1]; ++axis) {
            source_ += layout.strides[axis] - layout.dims[axis - 1] * layout.strides[axis - 1];
            index_[axis - 1] = 0;
            ++index_[axis];
        }
    }

    __aicore__ inline int64_t LeftInRow(const Layout &layout) const { return layout.dims[0] - index_[0]; }
    __aicore__ inline int64_t Source() const { return source_; }

private:
    int64_t index_[MAX_AXES];
    int64_t source_;
};

// Which operand lanes are in UB: up to two spans, the second from the block after the first.
template <typename Lane>
struct Window {
    Span spans[2];

    __aicore__ inline uint32_t SecondAt() const { return RoundUpToBlock<Lane>(spans[0].count); }
    __aicore__ inline uint32_t End() const
    {
        return spans[1].count == 0 ? spans[0].count : SecondAt() + spans[1].count;
    }

    // Where `wanted` starts in UB, or -1.
    __aicore__ inline int32_t Find(const Span &wanted) const
    {
        for (uint32_t i = 0; i < 2; ++i) {
            const int64_t offset = wanted.first - spans[i].first;
            if (offset >= 0 && offset + wanted.count <= spans[i].count) {
                return static_cast<int32_t>(offset + (i == 0 ? 0 : SecondAt()));
            }
        }
        return -1;
    }
};

// Where a strip's operand lanes are in the window: the lane at GM offset `o` lies at `o + shift`.
struct Placement {
    uint32_t split;  // the strip's lanes in its first sweep
    int64_t shifts[2];

    __aicore__ inline uint32_t At(uint32_t laneInStrip, int64_t source) const
    {
        return static_cast<uint32_t>(source + shifts[laneInStrip < split ? 0 : 1]);
    }
};
}  // namespace AddCustomOp

#endif

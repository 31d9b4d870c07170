// How the kernel reads each operand of a plane, and how much of UB a tile then takes.
#ifndef ADD_CUSTOM_BUFFERS_H
#define ADD_CUSTOM_BUFFERS_H

#include "add_custom_work.h"

namespace AddCustomOp {
namespace Tiler {
// For shorter rows, an instruction each takes longer than a Gather.
constexpr int64_t MIN_ROW_BYTES = 512;
// Building Gather's table takes as long as this many rows do.
constexpr int64_t FEW_ROWS = 16;
// Some calls take the top of UB as scratch without asking, so a kernel that goes beyond Add keeps clear of it.
constexpr int64_t LIBRARY_SCRATCH_BYTES = 8192;
// A shorter Gather spends most of its time starting.
constexpr int64_t MIN_CHUNK_LANES = 256;

inline bool IsBroadcast(const OperandTiling &operand, uint32_t axis)
{
    return (axis + operand.innermostBroadcast) % 2 == 1;
}

inline void AppendAxis(OperandTiling &operand, int64_t size, bool broadcast)
{
    if (operand.axisCount == 0) {
        operand.innermostBroadcast = broadcast ? 1 : 0;
    } else if (IsBroadcast(operand, operand.axisCount - 1) == broadcast) {
        operand.dims[operand.axisCount - 1] *= size;
        return;
    }
    operand.dims[operand.axisCount++] = size;
}

inline OperandMode ChooseMode(const OperandTiling &operand, const Work &work)
{
    if (operand.axisCount <= 1) {
        return operand.innermostBroadcast != 0 ? OperandMode::COLUMN : OperandMode::FLAT;
    }
    const int64_t rowBytes = operand.dims[0] * work.laneBytes;
    if ((rowBytes < MIN_ROW_BYTES && work.lanes / operand.dims[0] > FEW_ROWS) || rowBytes % BLOCK_BYTES != 0) {
        return OperandMode::GATHER;
    }
    return operand.innermostBroadcast != 0 ? OperandMode::COLUMN : OperandMode::ROW;
}

// One step along the outermost axis of which a step fits in `lanes`.
struct Slab {
    uint32_t axis;
    int64_t outputLanes;
    int64_t sourceLanes;
};

inline Slab FindSlab(const OperandTiling &operand, int64_t lanes)
{
    Slab slab{0, 1, 1};
    for (; slab.axis + 1 < operand.axisCount && slab.outputLanes * operand.dims[slab.axis] <= lanes; ++slab.axis) {
        slab.outputLanes *= operand.dims[slab.axis];
        slab.sourceLanes *= IsBroadcast(operand, slab.axis) ? 1 : operand.dims[slab.axis];
    }
    return slab;
}

// The fewest lanes that are both whole slabs and whole blocks.
inline int64_t Period(const Slab &slab, const Work &work)
{
    return Lcm(slab.outputLanes, work.BlockLanes());
}

// A chunk with no room for a period needs a new table each time. Then one shorter than a long slab does better.
inline int64_t LongestChunk(const OperandTiling &operand, const Work &work, int64_t stripLanes)
{
    const int64_t limit = std::min<int64_t>(GATHER_LANES, stripLanes);
    const Slab slab = FindSlab(operand, limit);
    const int64_t shorter = (slab.outputLanes - 1) / work.BlockLanes() * work.BlockLanes();
    const bool helps = shorter >= 2 * MIN_CHUNK_LANES && Period(FindSlab(operand, shorter), work) <= shorter;
    return Period(slab, work) > limit && helps ? shorter : limit;
}

// Whether Gather must fetch every lane, rather than one period that copies then repeat.
inline bool GathersAll(const OperandTiling &operand, const Work &work)
{
    return operand.mode == OperandMode::GATHER &&
           !IsBroadcast(operand, FindSlab(operand, LongestChunk(operand, work, GATHER_LANES)).axis);
}

// Chunks of whole slabs all use the same table, and those whose sources are whole blocks use it as it is.
inline void FitChunk(OperandTiling &operand, const Work &work, int64_t stripLanes)
{
    const int64_t limit = LongestChunk(operand, work, stripLanes);
    const Slab slab = FindSlab(operand, limit);
    const int64_t period = Period(slab, work);
    const int64_t aligned = Lcm(period, Lcm(slab.sourceLanes, work.BlockLanes()) / slab.sourceLanes * slab.outputLanes);
    const bool repeats = IsBroadcast(operand, slab.axis);
    operand.chunkAxis = slab.axis;
    operand.periodLanes = static_cast<uint32_t>(period);
    operand.chunkLanes = static_cast<uint32_t>(repeats ? Multiple(period, MIN_CHUNK_LANES, limit)
                                                       : Multiple(aligned <= limit ? aligned : period, limit, limit));
}

// Sizes the operand's buffers for a tile in which it has `planes` planes of its own, and returns the UB bytes that they
// take.
inline int64_t FitOperand(OperandTiling &operand, const Work &work, int64_t stripLanes, int64_t planes)
{
    if (operand.mode == OperandMode::COLUMN) {
        return 0;
    }
    int64_t windowLanes = stripLanes;
    if (operand.mode != OperandMode::FLAT) {
        const Slab slab = FindSlab(operand, stripLanes);
        const int64_t sweeps = slab.axis + 1 < operand.axisCount ? 2 : 1;
        // A strip may start and end inside a slab, and each sweep's lanes are rounded up to a block.
        const int64_t slabs = IsBroadcast(operand, slab.axis) ? sweeps : stripLanes / slab.outputLanes + 2;
        windowLanes = RoundUp(slabs * slab.sourceLanes + (sweeps - 1) * 2 * work.BlockLanes(), work.UnitLanes());
        operand.stripAxis = slab.axis;
    }
    operand.windowLanes = static_cast<uint32_t>(windowLanes);
    int64_t bytes = BUFFER_NUM * planes * windowLanes * work.laneBytes + BANK_GAP_BYTES;
    if (operand.mode == OperandMode::GATHER) {
        bytes += stripLanes * work.laneBytes + 3 * GATHER_TABLE_BYTES;
        bytes += work.laneBytes == 1 ? (planes * windowLanes + GATHER_LANES) * 2 : 0;
    }
    return bytes;
}

// Sizes all buffers for a tile, and returns the UB bytes that are left.
inline int64_t FitTile(AddCustomTilingData &data, const Work &work, int64_t stripLanes, int64_t planes)
{
    const OuterAxis &tileAxis = data.outer[data.tileAxis];
    const bool gathers = data.x.mode == OperandMode::GATHER || data.y.mode == OperandMode::GATHER;
    const bool needsScratch = work.problem.needsAdderScratch;
    data.stripLanes = static_cast<uint32_t>(stripLanes);
    data.tilePlanes = static_cast<uint32_t>(planes);
    return static_cast<int64_t>(work.problem.ubBytes) - (needsScratch ? ADDER_SCRATCH_BYTES : 0) -
           (gathers || needsScratch ? LIBRARY_SCRATCH_BYTES : 0) - BUFFER_NUM * planes * stripLanes * work.laneBytes -
           FitOperand(data.x, work, stripLanes, tileAxis.xStride == 0 ? 1 : planes) -
           FitOperand(data.y, work, stripLanes, tileAxis.yStride == 0 ? 1 : planes);
}

inline int64_t WidestBand(const AddCustomTilingData &data)
{
    return CeilDiv(CeilDiv(data.planeLanes, data.grainLanes), data.bands) * data.grainLanes;
}
}  // namespace Tiler
}  // namespace AddCustomOp

#endif

// An estimate of what a schedule costs its busiest core. It only has to rank schedules.
#ifndef ADD_CUSTOM_COST_H
#define ADD_CUSTOM_COST_H

#include "add_custom_buffers.h"

namespace AddCustomOp {
namespace Tiler {
// Charges beyond the traffic, so that a few bytes are not saved by many short copies.
constexpr double TILE_CHARGE_BYTES = 128;
constexpr double BURST_CHARGE_BYTES = 32;
constexpr double UNALIGNED_BURST_CHARGE_BYTES = 64;
// Rough rates of an Atlas A2.
constexpr double COPIED_BYTES_PER_CYCLE = 25;
constexpr double GATHERED_LANES_PER_CYCLE = 5;
constexpr double CALL_CYCLES = 22;
constexpr double CALLS_IN_EXPANSION = 5;
constexpr double CALLS_IN_RECIPE = 8;
// Traffic is exact, and these rates are not. So the time by which the vector unit lags counts for only this much.
constexpr double LAG_WEIGHT = 0.1;

using Stride = int64_t OuterAxis::*;

// For how many planes a core loads each strip of an operand, on average.
inline double PlanesLoaded(const AddCustomTilingData &data, Stride stride)
{
    // A group is the tiles that one load serves: those of the innermost loops, along which the operand is broadcast.
    const OuterAxis &tileAxis = data.outer[data.tileAxis];
    const int64_t tileSteps = CeilDiv(tileAxis.size, data.tilePlanes);
    int64_t groups = 1;
    for (uint32_t i = 0; i < data.outerCount; ++i) {
        if (groups > 1 || data.outer[i].*stride != 0) {
            groups *= i == data.tileAxis ? tileSteps : data.outer[i].size;
        }
    }
    // Cores that share a group each load it, and one that starts among a tile's planes loads those planes again.
    const int64_t cores = data.coresPerBand;
    const bool even = data.planeCount % cores == 0 && tileAxis.size % data.tilePlanes == 0;
    const int64_t shared = cores - (even ? Gcd(groups, cores) : 1);
    const double planes = tileAxis.*stride == 0 ? groups + shared : (groups + 1.5 * shared) * tileAxis.size / tileSteps;
    return std::min<double>(planes / cores, CeilDiv(data.planeCount, cores));
}

struct Effort {
    double bytes;
    double cycles;  // of the vector unit
};

// For a strip of one plane.
inline double ExpansionCycles(const OperandTiling &operand, const Work &work, double lanes)
{
    const Slab slab = FindSlab(operand, LongestChunk(operand, work, GATHER_LANES));
    const double chunk = std::max(Period(slab, work), MIN_CHUNK_LANES);
    const double sweeps = lanes / slab.outputLanes / operand.dims[slab.axis];
    const double gathered = GathersAll(operand, work) ? lanes : std::min(lanes, chunk * (1 + 2 * sweeps));
    return CALLS_IN_EXPANSION * CALL_CYCLES + gathered / GATHERED_LANES_PER_CYCLE;
}

inline Effort ReadingEffort(const AddCustomTilingData &data, const Work &work, const OperandTiling &operand,
                            Stride stride)
{
    const double band = WidestBand(data);
    const double strips = CeilDiv(WidestBand(data), data.stripLanes);
    if (operand.mode == OperandMode::COLUMN) {
        const double values = strips + (operand.axisCount > 1 ? band / operand.dims[0] : 0);
        return Effort{CeilDiv(data.planeCount, data.coresPerBand) * values * BLOCK_BYTES, 0};
    }
    const double planes = PlanesLoaded(data, stride);
    const Slab slab = FindSlab(operand, data.stripLanes);
    double slabs = band / slab.outputLanes + (data.grainLanes % slab.outputLanes == 0 ? 0 : strips);
    double loads = strips;
    if (IsBroadcast(operand, slab.axis)) {
        // Within a sweep every strip has the same source, which stays in UB if no other plane displaces it.
        const bool oneSweep = slab.axis + 1 == operand.axisCount;
        const double crossings = oneSweep ? 0 : band / slab.outputLanes / operand.dims[slab.axis];
        loads = planes > 1 ? strips : std::min(strips, 1 + crossings);
        slabs = loads + crossings;
    }
    const double expansions = data.stripLanes % slab.outputLanes == 0 ? loads : strips;
    return Effort{
        planes * (slabs * slab.sourceLanes * work.laneBytes + loads * BLOCK_BYTES / 2),
        operand.mode == OperandMode::GATHER ? planes * expansions * ExpansionCycles(operand, work, band / strips) : 0};
}

// Whether all cores together read an operand of `lanes` nearer once than twice.
inline bool IsReadOnce(const AddCustomTilingData &data, const Work &work, const OperandTiling &operand, Stride stride,
                       int64_t lanes)
{
    return ReadingEffort(data, work, operand, stride).bytes * data.bands * data.coresPerBand <
           1.5 * lanes * work.laneBytes;
}

// In bytes.
inline double Cost(const AddCustomTilingData &data, const Work &work)
{
    const int64_t planes = CeilDiv(data.planeCount, data.coresPerBand);
    const double strips = CeilDiv(WidestBand(data), data.stripLanes);
    const Effort x = ReadingEffort(data, work, data.x, &OuterAxis::xStride);
    const Effort y = ReadingEffort(data, work, data.y, &OuterAxis::yStride);
    const double bytes = 1.0 * WidestBand(data) * planes * work.laneBytes + x.bytes + y.bytes;
    const double burstCharge = data.grainLanes == work.UnitLanes() ? BURST_CHARGE_BYTES : UNALIGNED_BURST_CHARGE_BYTES;
    const double calls = strips * planes * (work.problem.needsAdderScratch ? CALLS_IN_RECIPE : 1);
    const double lag = (calls * CALL_CYCLES + x.cycles + y.cycles) * COPIED_BYTES_PER_CYCLE - bytes;
    return bytes + strips * (burstCharge * planes + TILE_CHARGE_BYTES * CeilDiv(planes, data.tilePlanes)) +
           LAG_WEIGHT * std::max(lag, 0.0);
}
}  // namespace Tiler
}  // namespace AddCustomOp

#endif

#include "add_custom_schedule.h"

#include <algorithm>
#include <limits>

namespace AddCustomOp {
namespace {
// Shorter copies waste bandwidth, and a core with less than one of these costs more to launch than it saves.
constexpr int64_t MIN_COPY_BYTES = 16384;
// For shorter rows, an instruction each takes longer than a Gather.
constexpr int64_t MIN_ROW_BYTES = 512;
// Building Gather's table takes as long as this many rows do.
constexpr int64_t FEW_ROWS = 16;
// Some calls take the top of UB as scratch without asking, so a kernel that goes beyond Add keeps clear of it.
constexpr int64_t LIBRARY_SCRATCH_BYTES = 8192;
constexpr int64_t MIN_CHUNK_LANES = 512;
constexpr int64_t MAX_LANE_BYTES = 4;
// Keeps byte counts, with their rounding, inside 63 bits.
constexpr int64_t MAX_LANES = std::numeric_limits<int64_t>::max() / 8;

int64_t CeilDiv(int64_t value, int64_t step)
{
    return (value + step - 1) / step;
}

int64_t RoundUp(int64_t value, int64_t step)
{
    return CeilDiv(value, step) * step;
}

// The largest common multiple of `a` and `powerOfTwo` up to `wanted`, or else the least. If even that is over `limit`,
// `limit` itself.
int64_t CommonMultiple(int64_t a, int64_t powerOfTwo, int64_t wanted, int64_t limit)
{
    while (a % powerOfTwo != 0) {
        a *= 2;
    }
    return a <= limit ? std::max(a, std::min(wanted, limit) / a * a) : limit;
}

int64_t DimFromRight(const std::vector<int64_t> &shape, size_t axis)
{
    return axis < shape.size() ? shape[shape.size() - 1 - axis] : 1;
}

bool IsBroadcast(const OperandTiling &operand, uint32_t axis)
{
    return (axis + operand.innermostBroadcast) % 2 == 1;
}

void AppendAxis(OperandTiling &operand, int64_t outputDim, bool broadcast)
{
    if (outputDim == 1) {
        return;
    }
    if (operand.axisCount == 0) {
        operand.innermostBroadcast = broadcast ? 1 : 0;
    } else if (IsBroadcast(operand, operand.axisCount - 1) == broadcast) {
        operand.dims[operand.axisCount - 1] *= outputDim;
        return;
    }
    operand.dims[operand.axisCount++] = outputDim;
}

std::string CollapseAxes(const Problem &problem, int64_t lanesPerElement, AddCustomTilingData &data)
{
    const size_t rank = std::max(problem.xShape.size(), problem.yShape.size());
    if (rank >= MAX_AXES) {
        return "rank " + std::to_string(rank) + " is over the limit of " + std::to_string(MAX_AXES - 1);
    }
    std::vector<int64_t> outputDims;
    for (size_t axis = 0; axis < rank; ++axis) {
        const int64_t x = DimFromRight(problem.xShape, axis);
        const int64_t y = DimFromRight(problem.yShape, axis);
        if (x < 0 || y < 0 || (x != y && x != 1 && y != 1)) {
            return "sizes " + std::to_string(x) + " and " + std::to_string(y) + " do not broadcast";
        }
        outputDims.push_back(x == 1 ? y : x);
    }
    if (std::count(outputDims.begin(), outputDims.end(), 0) != 0) {
        return "";
    }
    data.totalLanes = lanesPerElement;
    AppendAxis(data.x, lanesPerElement, false);
    AppendAxis(data.y, lanesPerElement, false);
    for (size_t axis = 0; axis < rank; ++axis) {
        if (outputDims[axis] > MAX_LANES / data.totalLanes) {
            return "the output has more than " + std::to_string(MAX_LANES / lanesPerElement) + " elements";
        }
        data.totalLanes *= outputDims[axis];
        AppendAxis(data.x, outputDims[axis], DimFromRight(problem.xShape, axis) == 1);
        AppendAxis(data.y, outputDims[axis], DimFromRight(problem.yShape, axis) == 1);
    }
    return "";
}

OperandMode ChooseMode(const OperandTiling &operand, int64_t totalLanes, int64_t laneBytes)
{
    if (operand.axisCount <= 1) {
        return operand.innermostBroadcast != 0 ? OperandMode::COLUMN : OperandMode::FLAT;
    }
    const int64_t rowBytes = operand.dims[0] * laneBytes;
    if ((rowBytes < MIN_ROW_BYTES && totalLanes / operand.dims[0] > FEW_ROWS) || rowBytes % BLOCK_BYTES != 0) {
        return OperandMode::GATHER;
    }
    return operand.innermostBroadcast != 0 ? OperandMode::COLUMN : OperandMode::ROW;
}

// One step along the outermost axis of which a step fits in a tile.
struct Slab {
    uint32_t axis;
    int64_t outputLanes;
    int64_t sourceLanes;
};

Slab FindSlab(const OperandTiling &operand, int64_t tileLanes)
{
    Slab slab{0, 1, 1};
    for (; slab.axis + 1 < operand.axisCount && slab.outputLanes * operand.dims[slab.axis] <= tileLanes; ++slab.axis) {
        slab.outputLanes *= operand.dims[slab.axis];
        slab.sourceLanes *= IsBroadcast(operand, slab.axis) ? 1 : operand.dims[slab.axis];
    }
    return slab;
}

// Sizes the operand's buffers for a tile, and returns the UB bytes that the kernel will ask for.
int64_t FitOperand(OperandTiling &operand, int64_t tileLanes, int64_t laneBytes)
{
    if (operand.mode == OperandMode::FLAT) {
        return BUFFER_NUM * tileLanes * laneBytes + BANK_GAP_BYTES;
    }
    if (operand.mode == OperandMode::COLUMN) {
        return 0;
    }
    const int64_t blockLanes = BLOCK_BYTES / laneBytes;
    const Slab slab = FindSlab(operand, tileLanes);
    const int64_t sweeps = slab.axis + 1 < operand.axisCount ? 2 : 1;
    // A tile may start and end inside a slab, and each sweep's lanes are rounded up to a block.
    const int64_t slabs = IsBroadcast(operand, slab.axis) ? sweeps : tileLanes / slab.outputLanes + 2;
    const int64_t windowLanes =
        RoundUp(slabs * slab.sourceLanes + (sweeps - 1) * 2 * blockLanes, UNIT_BYTES / laneBytes);
    operand.tileAxis = slab.axis;
    operand.windowLanes = static_cast<uint32_t>(windowLanes);
    int64_t bytes = BUFFER_NUM * windowLanes * laneBytes + BANK_GAP_BYTES;
    if (operand.mode == OperandMode::GATHER) {
        // Chunks of whole slabs all use the same offsets, and a short tile does not repay a long table.
        const int64_t limit = std::min<int64_t>(GATHER_LANES, tileLanes);
        const Slab chunkSlab = FindSlab(operand, limit);
        operand.chunkAxis = chunkSlab.axis;
        operand.chunkLanes = static_cast<uint32_t>(
            CommonMultiple(chunkSlab.outputLanes, blockLanes, std::max(tileLanes / 8, MIN_CHUNK_LANES), limit));
        bytes += tileLanes * laneBytes + 3 * GATHER_TABLE_BYTES;
        bytes += laneBytes == 1 ? (windowLanes + GATHER_LANES) * 2 : 0;
    }
    return bytes;
}

// Tiles of whole slabs let a core expand a repeating operand once.
int64_t AlignToSlabs(const AddCustomTilingData &data, int64_t tileLanes, int64_t unitLanes)
{
    for (const OperandTiling *operand : {&data.y, &data.x}) {
        if (operand->mode == OperandMode::GATHER) {
            return CommonMultiple(FindSlab(*operand, tileLanes).outputLanes, unitLanes, tileLanes, tileLanes);
        }
    }
    return tileLanes;
}

// Takes the largest tile that fits in UB and still gives a core two to overlap.
bool FitTile(const Problem &problem, int64_t laneBytes, int64_t coreUnits, AddCustomTilingData &data)
{
    const int64_t unitLanes = UNIT_BYTES / laneBytes;
    const bool gathers = data.x.mode == OperandMode::GATHER || data.y.mode == OperandMode::GATHER;
    const int64_t ubBytes = static_cast<int64_t>(problem.ubBytes);
    const int64_t room = ubBytes - (problem.needsAdderScratch ? ADDER_SCRATCH_BYTES : 0) -
                         (gathers || problem.needsAdderScratch ? LIBRARY_SCRATCH_BYTES : 0);
    const int64_t wantedUnits = coreUnits < 2 * MIN_COPY_BYTES / UNIT_BYTES ? coreUnits : CeilDiv(coreUnits, 2);
    // The search starts where the output takes half of UB.
    for (int64_t units = std::min(wantedUnits, ubBytes / (2 * BUFFER_NUM * UNIT_BYTES)); units > 0; --units) {
        const int64_t tileLanes =
            units == coreUnits ? units * unitLanes : AlignToSlabs(data, units * unitLanes, unitLanes);
        const int64_t bytes = BUFFER_NUM * tileLanes * laneBytes + FitOperand(data.x, tileLanes, laneBytes) +
                              FitOperand(data.y, tileLanes, laneBytes);
        if (bytes <= room) {
            data.tileLanes = static_cast<uint32_t>(tileLanes);
            return true;
        }
    }
    return false;
}
}  // namespace

Schedule MakeSchedule(const Problem &problem)
{
    Schedule schedule{"", 1, AddCustomTilingData()};
    AddCustomTilingData &data = schedule.data;
    const int64_t laneBytes = std::min<int64_t>(problem.elementBytes, MAX_LANE_BYTES);
    schedule.error = CollapseAxes(problem, problem.elementBytes / laneBytes, data);
    if (!schedule.error.empty() || data.totalLanes == 0) {
        return schedule;
    }
    data.x.mode = ChooseMode(data.x, data.totalLanes, laneBytes);
    data.y.mode = ChooseMode(data.y, data.totalLanes, laneBytes);

    const int64_t totalBytes = data.totalLanes * laneBytes;
    // Inputs that are read once would only push the output out of L2. Where all fits, they may be there already.
    const int64_t streams = 1 + (data.x.mode == OperandMode::FLAT ? 1 : 0) + (data.y.mode == OperandMode::FLAT ? 1 : 0);
    const bool overflowsL2 = totalBytes > static_cast<int64_t>(problem.l2Bytes) / streams;
    for (OperandTiling *operand : {&data.x, &data.y}) {
        operand->bypassL2 = overflowsL2 && operand->mode == OperandMode::FLAT ? 1 : 0;
    }

    const int64_t units = CeilDiv(totalBytes, UNIT_BYTES);
    const int64_t cores = std::max<int64_t>(1, std::min<int64_t>(problem.coreCount, totalBytes / MIN_COPY_BYTES));
    schedule.blockDim = static_cast<uint32_t>(cores);
    data.unitsPerCore = units / cores;
    data.coresWithExtraUnit = static_cast<uint32_t>(units % cores);
    if (!FitTile(problem, laneBytes, CeilDiv(units, cores), data)) {
        schedule.error = "a UB of " + std::to_string(problem.ubBytes) + " bytes is too small for one tile";
    }
    return schedule;
}
}  // namespace AddCustomOp

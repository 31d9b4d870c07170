// Cuts the output into planes, bands and tiles, as add_custom_tiling_data.h draws them.
#include "add_custom_schedule.h"

#include "add_custom_cost.h"

namespace AddCustomOp {
namespace {
using namespace Tiler;

// Shorter copies waste bandwidth, and a core with less than one of these costs more to launch than it saves.
constexpr int64_t MIN_COPY_BYTES = 16384;
// A copy holds the gap between its bursts in 32 bits.
constexpr int64_t MAX_BURST_PITCH_BYTES = std::numeric_limits<uint32_t>::max();
// One plane is kept unless it costs this much more than the least possible.
constexpr double GOOD_ENOUGH = 1.015;

// Makes a plane of the innermost `planeAxes` axes.
AddCustomTilingData CutIntoPlanes(const Work &work, size_t planeAxes)
{
    AddCustomTilingData data = AddCustomTilingData();
    OuterAxis next{1, 1, 1, 1};
    data.planeCount = 1;
    for (size_t i = 0; i < work.axes.size(); ++i) {
        const Axis &axis = work.axes[i];
        if (i < planeAxes) {
            AppendAxis(data.x, axis.size, !axis.inX);
            AppendAxis(data.y, axis.size, !axis.inY);
        } else {
            data.outer[data.outerCount++] =
                OuterAxis{axis.size, axis.inX ? next.xStride : 0, axis.inY ? next.yStride : 0, next.zStride};
            data.planeCount *= axis.size;
        }
        next.xStride *= axis.inX ? axis.size : 1;
        next.yStride *= axis.inY ? axis.size : 1;
        next.zStride *= axis.size;
    }
    data.planeLanes = work.lanes / data.planeCount;
    data.x.mode = ChooseMode(data.x, work);
    data.y.mode = ChooseMode(data.y, work);
    return data;
}

// A core needs two tiles to overlap. Where Gather sets the pace, short ones start it sooner and leave less to store.
int64_t WantedTileLanes(const AddCustomTilingData &data, const Work &work, int64_t coreLanes)
{
    const bool bothGather = data.x.mode == OperandMode::GATHER && data.y.mode == OperandMode::GATHER;
    const int64_t tiles = !bothGather && (GathersAll(data.x, work) || GathersAll(data.y, work)) ? 6 : 2;
    return coreLanes * work.laneBytes < 2 * MIN_COPY_BYTES ? coreLanes : CeilDiv(coreLanes, tiles);
}

// Strips of whole slabs let a core expand a repeating operand once.
int64_t AlignToSlabs(const AddCustomTilingData &data, const Work &work, int64_t stripLanes)
{
    for (const OperandTiling *operand : {&data.y, &data.x}) {
        if (operand->mode == OperandMode::GATHER) {
            return Multiple(Lcm(FindSlab(*operand, stripLanes).outputLanes, work.UnitLanes()), stripLanes, stripLanes);
        }
    }
    return stripLanes;
}

// The whole output as one plane, with the widest strip that is wanted and fits in UB.
bool PlanOnePlane(AddCustomTilingData &data, const Work &work, int64_t cores)
{
    const int64_t unit = work.UnitLanes();
    data = CutIntoPlanes(work, work.axes.size());
    data.bands = static_cast<uint32_t>(cores);
    data.coresPerBand = 1;
    data.grainLanes = static_cast<uint32_t>(unit);
    const int64_t band = WidestBand(data);
    // The search starts where the output takes half of UB.
    const int64_t widest = static_cast<int64_t>(work.problem.ubBytes) / (2 * BUFFER_NUM * UNIT_BYTES) * unit;
    for (int64_t lanes = std::min(RoundUp(WantedTileLanes(data, work, band), unit), widest); lanes > 0; lanes -= unit) {
        if (FitTile(data, work, lanes == band ? lanes : AlignToSlabs(data, work, lanes), 1) >= 0) {
            return true;
        }
    }
    return false;
}

// Gives a tile as many planes as are wanted and fit in UB, evened out along the tile axis.
bool FitPlanes(AddCustomTilingData &data, const Work &work, int64_t stripLanes)
{
    const int64_t left = FitTile(data, work, stripLanes, 1);
    if (left < 0) {
        return false;
    }
    const OuterAxis &tileAxis = data.outer[data.tileAxis];
    const int64_t coreLanes = WidestBand(data) * CeilDiv(data.planeCount, data.coresPerBand);
    const int64_t fitting = 1 + left / (left - FitTile(data, work, stripLanes, 2));
    const int64_t wanted = CeilDiv(WantedTileLanes(data, work, coreLanes), stripLanes);
    const int64_t most = tileAxis.zStride * work.laneBytes > MAX_BURST_PITCH_BYTES ? 1 : std::min(fitting, wanted);
    return FitTile(data, work, stripLanes, CeilDiv(tileAxis.size, CeilDiv(tileAxis.size, most))) >= 0;
}

struct Choice {
    AddCustomTilingData data;
    double cost;
};

// Tries each way to share the planes among the cores, with strips from wide to narrow and each tile axis.
void TryTiles(Choice &best, AddCustomTilingData data, const Work &work, int64_t cores)
{
    for (int64_t bands = 1; bands <= cores; ++bands) {
        data.bands = static_cast<uint32_t>(bands);
        data.coresPerBand = static_cast<uint32_t>(cores / bands);
        if (cores % bands != 0 || data.coresPerBand > data.planeCount ||
            data.planeLanes * work.laneBytes < bands * MIN_ROW_BYTES) {
            continue;
        }
        const int64_t band = WidestBand(data);
        for (int64_t most = 2 * MIN_COPY_BYTES / work.laneBytes; most >= 2 * work.UnitLanes(); most /= 2) {
            const int64_t stripLanes = RoundUp(CeilDiv(band, CeilDiv(band, most)), work.UnitLanes());
            most = std::min(most, stripLanes);
            for (data.tileAxis = 0; data.tileAxis < data.outerCount; ++data.tileAxis) {
                const double cost = FitPlanes(data, work, stripLanes) ? Cost(data, work) : best.cost;
                if (cost < best.cost) {
                    best = Choice{data, cost};
                }
            }
        }
    }
}

// Tries each size of plane, with either operand as the one that stays in UB for longest.
void TryPlanes(Choice &best, const Work &work, int64_t cores)
{
    const Stride strides[] = {&OuterAxis::xStride, &OuterAxis::yStride};
    for (size_t outerAxes = 1; outerAxes < work.axes.size() && outerAxes <= MAX_OUTER_AXES; ++outerAxes) {
        AddCustomTilingData data = CutIntoPlanes(work, work.axes.size() - outerAxes);
        if (work.problem.storesWholeBlocks && data.planeLanes % work.BlockLanes() != 0) {
            continue;
        }
        for (size_t kept = 0; kept < 2; ++kept) {
            const auto depth = [&](const OuterAxis &axis) {
                return axis.*strides[kept] == 0 ? 0 : axis.*strides[1 - kept] == 0 ? 1 : 2;
            };
            std::stable_sort(data.outer, data.outer + data.outerCount,
                             [&](const OuterAxis &a, const OuterAxis &b) { return depth(a) < depth(b); });
            if (depth(data.outer[0]) != 0) {
                continue;
            }
            for (const int64_t grain : {work.UnitLanes(), work.BlockLanes()}) {
                data.grainLanes = static_cast<uint32_t>(grain);
                if (grain == work.BlockLanes() || data.planeLanes % grain == 0) {
                    TryTiles(best, data, work, cores);
                }
            }
        }
    }
}
}  // namespace

Schedule MakeSchedule(const Problem &problem)
{
    Schedule schedule{"", 1, AddCustomTilingData()};
    Work work{problem, std::min<int64_t>(problem.elementBytes, MAX_LANE_BYTES), 0, {}};
    schedule.error = MergeAxes(work);
    if (!schedule.error.empty() || work.lanes == 0) {
        return schedule;
    }
    const int64_t totalBytes = work.lanes * work.laneBytes;
    const int64_t cores = std::max<int64_t>(1, std::min<int64_t>(problem.coreCount, totalBytes / MIN_COPY_BYTES));
    Choice best{};
    if (!PlanOnePlane(best.data, work, cores)) {
        schedule.error = "a UB of " + std::to_string(problem.ubBytes) + " bytes is too small for one tile";
        return schedule;
    }
    const int64_t xLanes = work.OperandLanes(&Axis::inX);
    const int64_t yLanes = work.OperandLanes(&Axis::inY);
    // An output too small for all cores is bound by the launch.
    if (work.axes.size() > 1 && totalBytes >= problem.coreCount * MIN_COPY_BYTES) {
        best.cost = Cost(best.data, work);
        if (best.cost > GOOD_ENOUGH * (work.lanes + xLanes + yLanes) * work.laneBytes / cores) {
            TryPlanes(best, work, cores);
        }
    }
    AddCustomTilingData &data = schedule.data = best.data;
    schedule.blockDim = static_cast<uint32_t>(cores);
    for (OperandTiling *operand : {&data.x, &data.y}) {
        if (operand->mode == OperandMode::GATHER) {
            FitChunk(*operand, work, data.stripLanes);
        }
    }

    // Inputs that are read once would only push the output out of L2. Where all fits, they may be there already.
    const bool overflowsL2 = work.lanes + xLanes + yLanes > static_cast<int64_t>(problem.l2Bytes) / work.laneBytes;
    data.x.bypassL2 = overflowsL2 && IsReadOnce(data, work, data.x, &OuterAxis::xStride, xLanes) ? 1 : 0;
    data.y.bypassL2 = overflowsL2 && IsReadOnce(data, work, data.y, &OuterAxis::yStride, yLanes) ? 1 : 0;
    return schedule;
}
}  // namespace AddCustomOp

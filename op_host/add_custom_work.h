// The first step of tiling: from two shapes to the axes of the output.
#ifndef ADD_CUSTOM_WORK_H
#define ADD_CUSTOM_WORK_H

#include <algorithm>
#include <limits>

#include "add_custom_schedule.h"

namespace AddCustomOp {
namespace Tiler {
constexpr int64_t MAX_LANE_BYTES = 4;
// Keeps byte counts, with their rounding, inside 63 bits.
constexpr int64_t MAX_LANES = std::numeric_limits<int64_t>::max() / 8;

inline int64_t CeilDiv(int64_t value, int64_t step)
{
    return (value + step - 1) / step;
}

inline int64_t RoundUp(int64_t value, int64_t step)
{
    return CeilDiv(value, step) * step;
}

inline int64_t Gcd(int64_t a, int64_t b)
{
    return b == 0 ? a : Gcd(b, a % b);
}

inline int64_t Lcm(int64_t a, int64_t b)
{
    return a / Gcd(a, b) * b;
}

// The largest multiple of `step` up to `wanted`, or else the least. If even that is over `limit`, `limit` itself.
inline int64_t Multiple(int64_t step, int64_t wanted, int64_t limit)
{
    return step <= limit ? std::max(step, std::min(wanted, limit) / step * step) : limit;
}

// An axis of the output, and which operands have it.
struct Axis {
    int64_t size;
    bool inX;
    bool inY;
};

// The problem in lanes. Its axes are innermost first, and neighbours that both operands treat alike are merged.
struct Work {
    const Problem &problem;
    int64_t laneBytes;
    int64_t lanes;
    std::vector<Axis> axes;

    int64_t BlockLanes() const { return BLOCK_BYTES / laneBytes; }
    int64_t UnitLanes() const { return UNIT_BYTES / laneBytes; }

    int64_t OperandLanes(bool Axis::*has) const
    {
        int64_t product = 1;
        for (const Axis &axis : axes) {
            product *= axis.*has ? axis.size : 1;
        }
        return product;
    }
};

inline int64_t DimFromRight(const std::vector<int64_t> &shape, size_t axis)
{
    return axis < shape.size() ? shape[shape.size() - 1 - axis] : 1;
}

inline std::string MergeAxes(Work &work)
{
    const Problem &problem = work.problem;
    const size_t rank = std::max(problem.xShape.size(), problem.yShape.size());
    if (rank >= MAX_AXES) {
        return "rank " + std::to_string(rank) + " is over the limit of " + std::to_string(MAX_AXES - 1);
    }
    const int64_t lanesPerElement = problem.elementBytes / work.laneBytes;
    std::vector<Axis> axes{Axis{lanesPerElement, true, true}};
    for (size_t axis = 0; axis < rank; ++axis) {
        const int64_t x = DimFromRight(problem.xShape, axis);
        const int64_t y = DimFromRight(problem.yShape, axis);
        if (x < 0 || y < 0 || (x != y && x != 1 && y != 1)) {
            return "sizes " + std::to_string(x) + " and " + std::to_string(y) + " do not broadcast";
        }
        axes.push_back(Axis{x == 1 ? y : x, x != 1, y != 1});
    }
    if (std::any_of(axes.begin(), axes.end(), [](const Axis &axis) { return axis.size == 0; })) {
        return "";
    }
    work.lanes = 1;
    for (const Axis &axis : axes) {
        if (axis.size > MAX_LANES / work.lanes) {
            return "the output has more than " + std::to_string(MAX_LANES / lanesPerElement) + " elements";
        }
        work.lanes *= axis.size;
        if (!work.axes.empty() && work.axes.back().inX == axis.inX && work.axes.back().inY == axis.inY) {
            work.axes.back().size *= axis.size;
        } else if (axis.size != 1) {
            work.axes.push_back(axis);
        }
    }
    return "";
}
}  // namespace Tiler
}  // namespace AddCustomOp

#endif

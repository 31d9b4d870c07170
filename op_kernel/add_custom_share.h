// Which part of the output is this core's, and where its tiles lie. add_custom_tiling_data.h draws the picture.
#ifndef ADD_CUSTOM_SHARE_H
#define ADD_CUSTOM_SHARE_H

#include "add_custom_common.h"

namespace AddCustomOp {
// Planes that follow each other along the tile axis, and where the first of them starts in each tensor.
struct Planes {
    uint32_t count;
    int64_t x;
    int64_t y;
    int64_t z;
};

// Where part `index` starts when `count` things are dealt into `parts`. The first parts get what is left over.
__aicore__ inline int64_t Deal(int64_t count, int64_t parts, int64_t index)
{
    return index * (count / parts) + Smaller(index, count % parts);
}

struct Share {
    int64_t firstLane;
    int64_t endLane;
    int64_t firstPlane;
    int64_t endPlane;

    __aicore__ inline void Init(const AddCustomTilingData &tiling)
    {
        const int64_t band = GetBlockIdx() % tiling.bands;
        const int64_t member = GetBlockIdx() / tiling.bands;
        const int64_t grains = (tiling.planeLanes + tiling.grainLanes - 1) / tiling.grainLanes;
        firstLane = Deal(grains, tiling.bands, band) * tiling.grainLanes;
        endLane = Smaller(Deal(grains, tiling.bands, band + 1) * tiling.grainLanes, tiling.planeLanes);
        firstPlane = Deal(tiling.planeCount, tiling.coresPerBand, member);
        endPlane = Deal(tiling.planeCount, tiling.coresPerBand, member + 1);
    }

    // The planes of the tile that starts at `plane`. Planes are numbered in the order of a loop over each outer axis,
    // where that over the tile axis takes a tile's planes at each step.
    __aicore__ inline Planes TileAt(const AddCustomTilingData &tiling, int64_t plane) const
    {
        Planes planes{1, 0, 0, 0};
        int64_t within = plane;
        int64_t inLoop = tiling.planeCount;
        for (uint32_t i = tiling.outerCount; i-- > 0;) {
            const OuterAxis &axis = tiling.outer[i];
            const int64_t step = i == tiling.tileAxis ? tiling.tilePlanes : 1;
            const int64_t inStep = inLoop / axis.size;
            const int64_t index = within / (inStep * step) * step;
            within -= index * inStep;
            inLoop = inStep * Smaller(step, axis.size - index);
            Move(planes, axis, index);
        }
        // A share may start and end among the planes of a tile.
        Move(planes, tiling.outer[tiling.tileAxis], within);
        planes.count = static_cast<uint32_t>(Smaller(inLoop - within, endPlane - plane));
        return planes;
    }

private:
    __aicore__ static inline void Move(Planes &planes, const OuterAxis &axis, int64_t steps)
    {
        planes.x += steps * axis.xStride;
        planes.y += steps * axis.yStride;
        planes.z += steps * axis.zStride;
    }
};
}  // namespace AddCustomOp

#endif

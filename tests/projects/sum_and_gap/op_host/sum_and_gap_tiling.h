#ifndef SUM_AND_GAP_TILING_H
#define SUM_AND_GAP_TILING_H

#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(SumAndGapTilingData)
TILING_DATA_FIELD_DEF(uint32_t, length);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(SumAndGap, SumAndGapTilingData)
}  // namespace optiling

#endif

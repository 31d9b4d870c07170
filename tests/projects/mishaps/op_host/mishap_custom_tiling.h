#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(MishapTiling)
// Mixed widths and an array, so that both sides must agree on the padding.
TILING_DATA_FIELD_DEF(uint8_t, zero);
TILING_DATA_FIELD_DEF(uint64_t, count);
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, offsets);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(MishapCustom, MishapTiling)
}  // namespace optiling

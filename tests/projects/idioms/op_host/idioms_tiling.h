#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(CopyTiling)
TILING_DATA_FIELD_DEF(uint32_t, count);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(float, scale);
TILING_DATA_FIELD_DEF(uint64_t, count);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Idioms, CopyTiling)
REGISTER_TILING_DATA_CLASS(Idioms_1, ScaleTiling)
REGISTER_TILING_DATA_CLASS(Idioms_2, ScaleTiling)
REGISTER_TILING_DATA_CLASS(Idioms_3, ScaleTiling)
}  // namespace optiling

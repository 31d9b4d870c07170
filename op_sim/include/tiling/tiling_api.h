// Only the platform; the tiling helpers of the high-level calls are not modelled.
#pragma once

#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

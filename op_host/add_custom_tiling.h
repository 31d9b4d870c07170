#ifndef ADD_CUSTOM_TILING_H
#define ADD_CUSTOM_TILING_H

#include "register/op_def_registry.h"

namespace optiling {
ge::graphStatus TileAddCustom(gert::TilingContext *context);
}

#endif

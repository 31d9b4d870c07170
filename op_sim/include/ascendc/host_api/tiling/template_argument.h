#pragma once

#error "template tiling keys are not modelled; use SetTilingKey with TILING_KEY_IS"

// What ListTensorDesc asks of the model.
#pragma once

#include "op_sim/device.h"

namespace op_sim {
void RequireInList(uint32_t index, uint32_t size, Site site);
}  // namespace op_sim

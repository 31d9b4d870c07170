// What GE provides to an operator's host code.
#pragma once

#include <string>

#include "model/chips.h"

namespace fe {
class PlatFormInfos {
public:
    const op_sim::Chip &chip;
};
}  // namespace fe

namespace op_sim {
// What host code printed on this thread since the last call.
std::string TakeHostOutput();
}  // namespace op_sim

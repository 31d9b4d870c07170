#pragma once

#include <memory>

#include "machine/launch.h"
#include "replay/recording.h"

namespace op_sim::replay {
// Runs a launch and writes down what it computes. Null if that cannot be done, and then the run may be unfinished.
std::unique_ptr<const Recording> Record(const Launch &launch);
}  // namespace op_sim::replay

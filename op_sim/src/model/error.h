#pragma once

#include <stdexcept>
#include <string>

namespace op_sim {
// A node cannot be compiled or run. `stage` says how far it came.
struct Error : std::runtime_error {
    Error(const char *failedStage, const std::string &message) : std::runtime_error(message), stage(failedStage) {}
    const char *stage;
};
}  // namespace op_sim

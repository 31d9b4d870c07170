// Runs a kernel on its cores, given its arguments.
#pragma once

#include "check/checker.h"

namespace op_sim {
// Calls a task for each index below a count, on any threads, and returns when all are done.
using ParallelFor = std::function<void(size_t count, const std::function<void(size_t)> &task)>;

struct Outcome {
    std::vector<Finding> findings;
    bool finished = true;  // otherwise the last finding says why not
    std::vector<Approximation> approximations{};
    std::vector<IntervalMap<Store>> stores{};  // for each argument of a checked run
};

// Among how many tasks it pays to share the cores.
size_t TaskCount(const Launch &launch);

// Finds only the faults that stop a core. `parallelFor` may be empty.
Outcome RunFast(const Launch &launch, const ParallelFor &parallelFor);
Outcome RunChecked(const Launch &launch, bool autoSync);
}  // namespace op_sim

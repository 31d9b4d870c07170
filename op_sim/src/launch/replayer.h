// Runs one launch many times over, each time on other memory. After a few runs it records one, and then plays that.
#pragma once

#include "launch/run.h"
#include "replay/recording.h"

namespace op_sim {
class Replayer {
public:
    // Recording takes as long as several runs, which a shape that comes only once or twice would never repay.
    static constexpr uint32_t PLAIN_RUNS = 2;

    // As RunFast.
    Outcome Run(const Launch &launch, const ParallelFor &parallelFor);

private:
    uint64_t runs_ = 0;
    std::unique_ptr<const replay::Recording> recording_;
};
}  // namespace op_sim

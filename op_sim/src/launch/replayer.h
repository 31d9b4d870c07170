// Runs one launch many times over, each time on other memory. After a few runs it records one, and then plays that.
#pragma once

#include <atomic>

#include "launch/run.h"
#include "replay/recording.h"

namespace op_sim {
class Replayer {
public:
    // Recording takes as long as several runs, which a shape that comes only once or twice would never repay.
    static constexpr uint32_t PLAIN_RUNS = 2;

    // As RunFast. Many threads may call it at once.
    Outcome Run(const Launch &launch, const ParallelFor &parallelFor);

private:
    std::atomic<uint64_t> runs_{0};
    std::atomic<bool> recorded_{false};
    std::unique_ptr<const replay::Recording> recording_;
};
}  // namespace op_sim

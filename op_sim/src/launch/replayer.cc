#include "launch/replayer.h"

#include "replay/recorder.h"

namespace op_sim {
Outcome Replayer::Run(const Launch &launch, const ParallelFor &parallelFor)
{
    if (!HasSeparateOutputs(launch)) {
        return RunFast(launch, parallelFor);
    }
    if (recording_ != nullptr && recording_->Holds(launch)) {
        const size_t cores = recording_->cores.size();
        const size_t tasks = parallelFor ? TaskCount(launch) : 1;
        const auto play = [&](size_t task) {
            recording_->Play(launch, cores * task / tasks, cores * (task + 1) / tasks);
        };
        tasks == 1 ? play(0) : parallelFor(tasks, std::ref(play));
        return {};
    }
    if (runs_++ == PLAIN_RUNS) {
        recording_ = OnItsCores(launch, replay::Record);
        if (recording_ != nullptr) {
            return {};
        }
    }
    return RunFast(launch, parallelFor);
}
}  // namespace op_sim

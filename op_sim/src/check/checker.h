// Runs a launch with no shortcut and reports what would go wrong on a device.
#pragma once

#include "check/dataflow.h"
#include "check/ordering.h"

namespace op_sim {
class Checker : public Monitor {
public:
    // `autoSync` is the compiler's --cce-auto-sync, which operator projects have on.
    Checker(const Launch &launch, bool autoSync);

    // Runs each core in turn. False if one could not finish; the last finding then says why.
    bool Run();
    const std::vector<Finding> &Results() const { return findings_.List(); }

protected:
    void OnStart(const Core &core) override;
    void OnInstruction(const Instruction &instruction) override;
    void OnAllocate(int32_t buffer) override { dataflow_.OnAllocate(buffer); }
    void OnSetFlag(Event event, int32_t id, Site) override { ordering_->OnSetFlag(event, id); }
    void OnWaitFlag(Event event, int32_t id, Site) override { ordering_->OnWaitFlag(event, id); }
    void OnBarrier(Pipe pipe, Site) override { ordering_->OnBarrier(pipe); }
    void OnWarning(const Fault &fault) override { findings_.Add(fault); }

private:
    const Launch &launch_;
    const bool autoSync_;
    Findings findings_;
    Dataflow dataflow_;
    std::optional<Ordering> ordering_;
};
}  // namespace op_sim

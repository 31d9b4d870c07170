#include "check/checker.h"

#include <deque>

#include "check/dataflow.h"
#include "check/ordering.h"
#include "machine/scheduler.h"

namespace op_sim {
class Checker::CoreChecker : public Monitor {
public:
    CoreChecker(Checker &checker, const Core &core)
        : checker_(checker),
          core_(core),
          ordering_(core, checker.autoSync_, checker.findings_),
          dataflow_(core, checker.contents_, checker.findings_)
    {
    }

    void OnInstruction(const Instruction &instruction) override
    {
        ordering_.OnInstruction(instruction);
        checker_.sharing_.OnInstruction(core_, clock_, instruction, ordering_.Issued(instruction.pipe));
        dataflow_.OnInstruction(instruction);
        BlurOldStores(instruction);
        std::vector<Approximation> &known = checker_.approximations_;
        const auto isThis = [&](const Approximation &each) {
            return each.name == instruction.name && each.dtype == instruction.dtype && each.site == instruction.site;
        };
        if (instruction.error != 0 && std::none_of(known.begin(), known.end(), isThis)) {
            known.push_back({instruction.name, instruction.dtype, instruction.error, instruction.site});
        }
    }
    void OnAllocate(int32_t buffer) override { dataflow_.OnAllocate(buffer); }
    void OnExpose(int32_t buffer) override { dataflow_.OnExpose(buffer); }
    void OnSetFlag(Event event, int32_t id) override { ordering_.OnSetFlag(event, id); }
    void OnWaitFlag(Event event, int32_t id, Site) override { ordering_.OnWaitFlag(event, id); }
    void OnLock(Pipe pipe, int32_t id) override { ordering_.OnLock(pipe, id); }
    void OnUnlock(Pipe pipe, int32_t id) override { ordering_.OnUnlock(pipe, id); }
    void OnBarrier(Pipe pipe, Site) override { ordering_.OnBarrier(pipe); }
    void OnSignal(Channel channel, Pipe pipe) override
    {
        checker_.sharing_.OnSignal(core_, clock_, channel, ordering_.Signal(pipe));
    }
    void OnAwait(Channel channel, const char *) override
    {
        checker_.sharing_.OnAwait(clock_, channel);
        if (core_.index < clock_.size()) {
            ordering_.OnHeardBack(clock_[core_.index]);
        }
    }
    void OnWarning(const Fault &fault) override { checker_.findings_.Add(fault); }

private:
    // Otherwise the memory of a check would grow with the number of tiles.
    void BlurOldStores(const Instruction &instruction)
    {
        constexpr size_t recent = 32;  // instructions, which flags may still tell apart
        // A store of many bursts seldom has neighbours.
        if (instruction.pipe == Pipe::MTE3 && instruction.flowCount == 1 && instruction.flows->dst.space == Space::GM) {
            stores_.push_back(instruction.flows->dst);
        }
        if (stores_.size() > recent) {
            checker_.sharing_.Blur(core_, ordering_, stores_.front());
            stores_.pop_front();
        }
    }

    Checker &checker_;
    const Core &core_;
    Ordering ordering_;
    Dataflow dataflow_;
    Sharing::Clock clock_;
    std::deque<Range> stores_;
};

Checker::Checker(const Launch &launch, bool autoSync)
    : launch_(launch), autoSync_(autoSync), contents_(launch), sharing_(launch, findings_)
{
}

std::unique_ptr<Monitor> Checker::Watch(const Core &core)
{
    return std::make_unique<CoreChecker>(*this, core);
}

bool Checker::Run()
{
    try {
        const Watcher watcher = [this](const Core &core) { return Watch(core); };
        Scheduler scheduler(launch_, watcher);
        scheduler.Run();
        for (const Fault &fault : scheduler.crossFlags.Leftovers()) {
            findings_.Add(fault);
        }
    } catch (const Fault &fault) {
        findings_.AddLast(fault);
        return false;
    }
    contents_.ReportUnwrittenOutputs(findings_);
    return true;
}
}  // namespace op_sim

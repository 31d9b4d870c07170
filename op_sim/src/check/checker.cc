#include "check/checker.h"

namespace op_sim {
Checker::Checker(const Launch &launch, bool autoSync)
    : launch_(launch), autoSync_(autoSync), dataflow_(launch, findings_)
{
}

bool Checker::Run()
{
    try {
        for (uint32_t core = 0; core < launch_.blockDim; ++core) {
            RunCore(launch_, core, this);
        }
    } catch (const Fault &fault) {
        findings_.Add(fault);
        return false;
    }
    dataflow_.ReportUnwrittenOutputs();
    return true;
}

void Checker::OnStart(const Core &core)
{
    ordering_.emplace(core, autoSync_, findings_);
    dataflow_.OnStart(core);
}

void Checker::OnInstruction(const Instruction &instruction)
{
    ordering_->OnInstruction(instruction);
    dataflow_.OnInstruction(instruction);
}
}  // namespace op_sim

#include "profile/core_timer.h"

#include <algorithm>

#include "profile/costs.h"

namespace op_sim {
namespace {
constexpr size_t MAX_GM_INTERVALS = 64;

const Operand *GmOperand(const Instruction &instruction)
{
    if (instruction.hasDst && instruction.dst.space == Space::GM) {
        return &instruction.dst;
    }
    return instruction.sourceCount != 0 && instruction.sources[0].space == Space::GM ? &instruction.sources[0]
                                                                                     : nullptr;
}

// Calls visit(offset, bytes) for each burst.
template <typename Visit>
void ForEachBurst(const Instruction &instruction, Visit visit)
{
    const Operand *gm = GmOperand(instruction);
    for (const Run *run = instruction.runs; gm != nullptr && run != instruction.runs + instruction.runCount; ++run) {
        if (run->content == Run::Content::COMPUTED) {
            const uint64_t bytes = run->count * gm->elementBytes;
            visit(gm == &instruction.dst ? run->dst : run->sources[0],
                  (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES);
        }
    }
}

double VectorCycles(const Instruction &instruction)
{
    if (instruction.op == Op::GATHER) {
        return costs::VECTOR_START_CYCLES +
               static_cast<double>(instruction.runs[0].count) / costs::GATHER_ELEMENTS_PER_CYCLE;
    }
    return costs::VECTOR_START_CYCLES + instruction.repeats * (HasBankConflict(instruction) ? 2 : 1);
}
}  // namespace

uint64_t GmBytes(const Instruction &instruction)
{
    uint64_t total = 0;
    ForEachBurst(instruction, [&](uint64_t, uint64_t bytes) { total += bytes; });
    return total;
}

// Two reads clash in one bank group; a read and a write clash in one bank. The middle of the call stands for it all.
bool HasBankConflict(const Instruction &instruction)
{
    if (instruction.pipe != Pipe::V || instruction.op == Op::GATHER) {
        return false;
    }
    const Run &run = instruction.runs[instruction.runCount / 2];
    const auto shareGroups = [](uint64_t a, uint64_t b) { return (a - b) % costs::BANK_GROUPS_BYTES != REPEAT_BYTES; };
    const auto bank = [&](uint64_t address, const Operand &operand) {
        return (address + run.count / 2 * operand.elementBytes) / costs::BANK_BYTES;
    };
    bool conflict = instruction.sourceCount == 2 && shareGroups(run.sources[0], run.sources[1]);
    for (uint32_t i = 0; i < instruction.sourceCount; ++i) {
        conflict = conflict || (shareGroups(run.dst, run.sources[i]) &&
                                bank(run.dst, instruction.dst) == bank(run.sources[i], instruction.sources[i]));
    }
    return conflict;
}

void CoreTimer::Issue(double cycles)
{
    FreeAt(Pipe::S) += cycles;
    busy[static_cast<size_t>(Pipe::S)] += cycles;
}

// Both copy pipes draw on one share of GM. A copy takes the gaps that earlier ones left, and returns when it is done.
double CoreTimer::Reserve(double start, double cycles)
{
    auto next = std::find_if(gmBusy_.begin(), gmBusy_.end(), [&](const Interval &taken) { return taken.end >= start; });
    Interval merged{start, start + cycles};
    double done = merged.end;
    while (next != gmBusy_.end() && next->start < merged.end) {
        done = merged.end += next->end - std::max(next->start, start);
        merged.start = std::min(merged.start, next->start);
        next = gmBusy_.erase(next);
    }
    gmBusy_.insert(next, merged);
    if (gmBusy_.size() > MAX_GM_INTERVALS) {
        gmBusy_.pop_front();
    }
    return done;
}

double CoreTimer::CopyEnd(const Instruction &instruction, double start)
{
    const bool store = instruction.pipe == Pipe::MTE3;
    double bytes = 0;
    double overhead = 0;
    ForEachBurst(instruction, [&](uint64_t offset, uint64_t length) {
        const bool unaligned = offset % costs::GM_LINE_BYTES != 0 && length >= costs::GM_LINE_BYTES;
        bytes += static_cast<double>(length);
        overhead += costs::BURST_BYTES + (unaligned ? costs::UNALIGNED_BURST_BYTES : 0);
    });
    const double rate = store ? costs::CORE_WRITE_BYTES_PER_CYCLE : costs::CORE_READ_BYTES_PER_CYCLE;
    const double alone = start + std::max(costs::MIN_COPY_CYCLES, bytes / rate);
    return store && memory_.storesStayInL2
               ? alone
               : std::max(alone, Reserve(start, (bytes + overhead) / memory_.bytesPerCycle));
}

void CoreTimer::OnInstruction(const Instruction &instruction)
{
    const Pipe pipe = instruction.pipe;
    if (pipe == Pipe::S) {
        return Issue(GmOperand(instruction) == nullptr ? costs::SCALAR_ACCESS_CYCLES : costs::MIN_COPY_CYCLES);
    }
    Issue(costs::ISSUE_CYCLES);
    const double start = std::max(FreeAt(pipe), FreeAt(Pipe::S));
    const double end = pipe == Pipe::V ? start + VectorCycles(instruction) : CopyEnd(instruction, start);
    FreeAt(pipe) = end;
    busy[static_cast<size_t>(pipe)] += end - start;
    truncated = truncated || events.size() == maxEvents_;
    if (!truncated) {
        uint64_t bytes = GmBytes(instruction);
        for (size_t i = 0; i < instruction.runCount && pipe == Pipe::V; ++i) {
            bytes += instruction.DstBytes(instruction.runs[i]);
        }
        events.push_back({pipe, instruction.name, start, end, bytes});
    }
}

void CoreTimer::OnSetFlag(Event event, int32_t id)
{
    Issue(costs::ISSUE_CYCLES);
    flags_[EventIndex(event)][id] = std::max(FreeAt(event.from), FreeAt(Pipe::S));
}

void CoreTimer::OnWaitFlag(Event event, int32_t id)
{
    Issue(costs::ISSUE_CYCLES);
    FreeAt(event.to) = std::max(FreeAt(event.to), flags_[EventIndex(event)][id]);
}

// A pipe's own instructions never overlap here, so only a barrier on all pipes makes anything wait.
void CoreTimer::OnBarrier(Pipe pipe)
{
    Issue(costs::ISSUE_CYCLES);
    if (pipe == Pipe::ALL) {
        freeAt_.fill(End());
    }
}

double CoreTimer::End() const
{
    return *std::max_element(freeAt_.begin(), freeAt_.end());
}
}  // namespace op_sim

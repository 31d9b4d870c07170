#include "check/ordering.h"

#include <bitset>

#include "model/text.h"

namespace op_sim {
namespace {
constexpr size_t GM_RANGES_BEFORE_TIDYING = 64;

size_t Index(Pipe pipe)
{
    return static_cast<size_t>(pipe);
}

std::string Remedy(Pipe before, Pipe after)
{
    if (before == after) {
        return Concat("put PipeBarrier<PIPE_", Name(before), "> between them");
    }
    return Concat("pass the buffer through a queue, or set and wait for ", Name(before), "_", Name(after));
}
}  // namespace

Ordering::Ordering(const Core &core, bool autoSync, Findings &findings)
    : core_(core), autoSync_(autoSync), findings_(findings), gm_(core.launch.arguments.size())
{
}

Ordering::Clock Ordering::AfterAllOf(Pipe pipe) const
{
    Clock clock = known_[Index(pipe)];
    clock[Index(pipe)] = issued_[Index(pipe)];
    return clock;
}

// The scalar pipe issues every instruction, so what it waits for, all pipes wait for.
void Ordering::Learn(Pipe pipe, const Clock &clock)
{
    for (size_t learner = 0; learner < PIPE_COUNT; ++learner) {
        if (learner == Index(pipe) || pipe == Pipe::S || pipe == Pipe::ALL) {
            for (size_t other = 0; other < PIPE_COUNT; ++other) {
                known_[learner][other] = std::max(known_[learner][other], clock[other]);
            }
        }
    }
}

void Ordering::OnSetFlag(Event event, int32_t id)
{
    flags_[EventIndex(event)][id] = AfterAllOf(event.from);
}

void Ordering::OnWaitFlag(Event event, int32_t id)
{
    Learn(event.to, flags_[EventIndex(event)][id]);
}

void Ordering::OnBarrier(Pipe pipe)
{
    Learn(pipe, pipe == Pipe::ALL ? issued_ : AfterAllOf(pipe));
}

bool Ordering::Ordered(const Access &before, const Access &now)
{
    if (before.number <= known_[Index(now.pipe)][Index(before.pipe)]) {
        return true;
    }
    const bool bothVector = before.pipe == Pipe::V && now.pipe == Pipe::V;
    if ((before.pipe == Pipe::S && now.pipe == Pipe::S) || (bothVector && core_.chip.arch.id == Arch::ATLAS_310B)) {
        return true;  // the hardware keeps these in order
    }
    // The compiler adds vector barriers and every flag that involves the scalar pipe, and nothing else.
    if (autoSync_ && (bothVector || before.pipe == Pipe::S || now.pipe == Pipe::S)) {
        Learn(now.pipe, AfterAllOf(before.pipe));
        return true;
    }
    return false;
}

IntervalMap<Ordering::History> &Ordering::Memory(const Operand &operand)
{
    return operand.space == Space::UB ? ub_ : gm_[static_cast<size_t>(operand.object)];
}

void Ordering::ListTouches(const Instruction &instruction)
{
    touches_.clear();
    const auto add = [&](const Operand &operand, uint64_t begin, uint64_t bytes, bool write) {
        if (operand.space == Space::UB ||
            core_.launch.arguments[static_cast<size_t>(operand.object)].role != Role::INPUT) {
            touches_.push_back({operand, begin, begin + bytes, write});
        }
    };
    if (const Selection *selection = instruction.selection) {
        add(selection->operand, selection->address, selection->bytes, false);
    }
    for (const Run *run = instruction.runs; run != instruction.runs + instruction.runCount; ++run) {
        for (uint32_t i = 0; i < instruction.sourceCount && run->content == Run::Content::COMPUTED; ++i) {
            const Operand &source = instruction.sources[i];
            if (i != 0 || instruction.gatherOffsets == nullptr) {
                add(source, run->sources[i], run->count * source.elementBytes, false);
                continue;
            }
            std::bitset<MAX_UB_BYTES / BLOCK_BYTES + 1> blocks;
            for (uint64_t element = 0; element < run->count; ++element) {
                blocks[(run->sources[0] + instruction.gatherOffsets[element]) / BLOCK_BYTES] = true;
            }
            for (size_t block = run->sources[0] / BLOCK_BYTES, first = block, left = blocks.count();
                 left > 0 || first < block; ++block) {
                if (blocks[block]) {
                    --left;
                    continue;
                }
                if (first < block) {
                    add(source, first * BLOCK_BYTES, (block - first) * BLOCK_BYTES, false);
                }
                first = block + 1;
            }
        }
    }
    for (const Run *run = instruction.runs; run != instruction.runs + instruction.runCount && instruction.hasDst;
         ++run) {
        add(instruction.dst, run->dst, instruction.DstBytes(*run), true);
    }
}

void Ordering::Check(const Access &now, const Touch &touch)
{
    Memory(touch.operand).ForEach(touch.begin, touch.end, [&](uint64_t begin, uint64_t end, const History &history) {
        const auto race = [&](const Access &before, const char *code, const char *did) {
            if (Ordered(before, now)) {
                return false;
            }
            const Place place = core_.Locate(touch.operand, begin, end);
            findings_.Add({code,
                           Concat(now.name, " on pipe ", Name(now.pipe), touch.write ? " writes " : " reads ",
                                  Describe(place), ", which ", before.name, " on pipe ", Name(before.pipe), " at ",
                                  Describe(before.site), " may still be ", did, "; ", Remedy(before.pipe, now.pipe)),
                           now.site, place, core_.index},
                          OtherSide{before.site, core_.index});
            return true;
        };
        bool reported = false;
        for (size_t pipe = 0; pipe < PIPE_COUNT && touch.write; ++pipe) {
            reported = race(history.reads[pipe], code::WRITE_AFTER_READ, "reading") || reported;
        }
        if (!reported) {
            race(history.write, touch.write ? code::WRITE_AFTER_WRITE : code::READ_AFTER_WRITE, "writing");
        }
    });
}

// GM has no size limit, so accesses that both copy pipes know to be complete are dropped.
void Ordering::ForgetSettledStores(IntervalMap<History> &memory) const
{
    const auto settled = [this](const Access &access) {
        const size_t pipe = Index(access.pipe);
        return access.number <= std::min(known_[Index(Pipe::MTE2)][pipe], known_[Index(Pipe::MTE3)][pipe]);
    };
    memory.EraseIf([&](const History &history) {
        return settled(history.write) && std::all_of(history.reads.begin(), history.reads.end(), settled);
    });
}

void Ordering::OnInstruction(const Instruction &instruction)
{
    const Access now{issued_[Index(instruction.pipe)] + 1, instruction.pipe, instruction.name, instruction.site};
    ListTouches(instruction);
    for (const Touch &touch : touches_) {
        Check(now, touch);
    }
    issued_[Index(now.pipe)] = now.number;
    for (const Touch &touch : touches_) {
        IntervalMap<History> &memory = Memory(touch.operand);
        memory.Update(touch.begin, touch.end, [&](History &history) {
            if (touch.write) {
                history = {now, {}};
            } else {
                history.reads[Index(now.pipe)] = now;
            }
        });
        if (touch.operand.space == Space::GM && memory.Size() % GM_RANGES_BEFORE_TIDYING == 0) {
            ForgetSettledStores(memory);
        }
    }
}
}  // namespace op_sim

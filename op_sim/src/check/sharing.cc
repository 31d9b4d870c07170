#include "check/sharing.h"

#include "model/round_up.h"
#include "model/text.h"

namespace op_sim {
namespace {
constexpr uint64_t SCALAR_LINE_BYTES = 64;

void Merge(Ordering::Clock &into, const Ordering::Clock &from)
{
    std::transform(from.begin(), from.end(), into.begin(), into.begin(), [](auto a, auto b) { return std::max(a, b); });
}

void Merge(Sharing::Clock &into, const Sharing::Clock &from)
{
    into.resize(std::max(into.size(), from.size()));
    for (size_t core = 0; core < from.size(); ++core) {
        Merge(into[core], from[core]);
    }
}

// Whether a store brings the bytes that GM already holds.
bool ChangesNothing(const Core &core, const Flow &flow, uint64_t begin, uint64_t end)
{
    if (flow.values != nullptr) {
        return std::memcmp(flow.values + (begin - flow.dst.address), core.ArgumentOf(flow.dst).data + begin,
                           end - begin) == 0;
    }
    if (!core.launch.hasData || flow.sourceCount != 1 || flow.sources[0].space != Space::UB) {
        return false;
    }
    const uint8_t *stored = core.ub.Peek(flow.sources[0].address + (begin - flow.dst.address));
    return std::memcmp(stored, core.ArgumentOf(flow.dst).data + begin, end - begin) == 0;
}
}  // namespace

void Sharing::OnSignal(const Core &core, const Clock &clock, Channel channel, const Ordering::Clock &done)
{
    Clock &over = signalled_[channel];
    Merge(over, clock);
    over.resize(std::max<size_t>(over.size(), core.index + 1));
    Merge(over[core.index], done);
}

void Sharing::OnAwait(Clock &clock, Channel channel)
{
    Merge(clock, signalled_[channel]);
}

void Sharing::Blur(const Core &core, const Ordering &ordering, const Range &stored)
{
    const uint64_t end = std::min(stored.End(), core.ArgumentOf(stored).bytes);
    gm_[static_cast<size_t>(stored.object)].Update(std::min(stored.address, end), end, [&](History &history) {
        if (Access &write = history.write; write.core == core.index) {
            write.number = ordering.FirstAlike(write.pipe, write.number);
        }
    });
}

void Sharing::Touch(const Core &core, const Clock &clock, const Instruction &instruction, const Access &now,
                    const Flow &flow, const Range &range)
{
    const Argument &argument = core.ArgumentOf(range);
    if (argument.role == Role::INPUT || range.address >= argument.bytes) {
        return;
    }
    const bool writes = &range == &flow.dst;
    // The scalar unit stores through a cache, which writes whole lines back.
    const bool cached = writes && instruction.pipe == Pipe::S && instruction.atomic == Atomic::NONE;
    const uint64_t unit = cached ? SCALAR_LINE_BYTES : 1;
    const uint64_t start = range.address / unit * unit;
    const uint64_t stop = std::min(RoundUp(range.End(), unit), argument.bytes);
    const auto isOver = [&](const Access &before) {
        const auto other = static_cast<size_t>(before.core);
        return before.core < 0 || before.core == now.core ||
               (other < clock.size() && before.number <= clock[other][static_cast<size_t>(before.pipe)]);
    };
    IntervalMap<History> &memory = gm_[static_cast<size_t>(range.object)];
    memory.ForEach(start, stop, [&](uint64_t begin, uint64_t end, const History &history) {
        const auto race = [&](const Access &before, const char *did) {
            if (isOver(before) || history.flags || now.atomic == Atomic::FLAGS) {
                return;
            }
            const bool same = writes && &before == &history.write && now.atomic == Atomic::NONE &&
                              ChangesNothing(core, flow, begin, end);
            const Place place = core.Locate(range, begin, end);
            findings_.Add({code::CORE_RACE,
                           Concat(instruction.name, writes ? " writes " : " reads ", Describe(place), ", which ",
                                  core.launch.NameOf(static_cast<uint32_t>(before.core)), did, Describe(before.site),
                                  same ? ". Both write the same values in this run, so either order gives this result; "
                                         "let one core write them"
                                  : cached ? ". SetValue writes whole lines of 64 bytes back; give each core lines of "
                                             "its own, or store from UB with DataCopyPad"
                                  : core.launch.IsCube(static_cast<uint32_t>(before.core)) != core.isCube
                                      ? Concat("; put CrossCoreSetFlag<2, PIPE_", Name(before.pipe),
                                               "> after that, and CrossCoreWaitFlag before this")
                                      : "; give each core bytes of its own, or put SyncAll between the two"),
                           instruction.site, place, core.index},
                          OtherSide{before.site, before.core}, same);
        };
        race(history.write, " writes at ");
        for (size_t i = 0; i < 2; ++i) {
            if (writes) {
                race(history.reads[i], " reads at ");
            }
            if (history.atomics[i].atomic != now.atomic) {
                race(history.atomics[i], " changes atomically at ");
            }
        }
    });
    memory.Update(start, stop, [&](History &history) {
        if (now.atomic == Atomic::FLAGS) {
            history = {{}, {}, {}, true};
        } else if (writes && now.atomic == Atomic::NONE) {
            history.write = now;
        } else {
            Pair &pair = writes ? history.atomics : history.reads;
            if (isOver(pair[0]) && pair[1].core != now.core) {
                pair[0] = now;
            } else if (isOver(pair[1])) {
                pair[1] = now;
            }
        }
    });
}

void Sharing::OnInstruction(const Core &core, const Clock &clock, const Instruction &instruction, uint64_t number)
{
    const Access now{core.index, number, instruction.pipe, instruction.site, instruction.atomic};
    for (const Flow &flow : instruction) {
        for (uint32_t i = 0; i < flow.sourceCount; ++i) {
            if (flow.sources[i].space == Space::GM) {
                Touch(core, clock, instruction, now, flow, flow.sources[i]);
            }
        }
        if (flow.dst.space == Space::GM) {
            Touch(core, clock, instruction, now, flow, flow.dst);
        }
    }
}
}  // namespace op_sim

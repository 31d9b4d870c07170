// Finds bytes of GM that two cores use with nothing to order them.
//
// Each core knows, for every pipe of every other, how many instructions are sure to be complete. Only signals tell it.
#pragma once

#include <array>

#include "check/ordering.h"

namespace op_sim {
class Sharing {
public:
    // What one core knows of each other. Empty until it first waits.
    using Clock = std::vector<Ordering::Clock>;

    Sharing(const Launch &launch, Findings &findings) : findings_(findings), gm_(launch.arguments.size()) {}

    // `number` counts the instructions of its pipe.
    void OnInstruction(const Core &core, const Clock &clock, const Instruction &instruction, uint64_t number);
    void OnSignal(const Core &core, const Clock &clock, Channel channel, const Ordering::Clock &done);
    void OnAwait(Clock &clock, Channel channel);
    // Lets a store be remembered as one with its neighbours, where no other core could tell them apart.
    void Blur(const Core &core, const Ordering &ordering, const Range &stored);

    // Calls visit(begin, end, isWritten) for the bytes that any core has used. Inputs are not followed.
    template <typename Visit>
    void ForEachUse(size_t argument, Visit visit) const
    {
        gm_[argument].ForEach(0, MAX_ARGUMENT_BYTES, [&](uint64_t begin, uint64_t end, const History &history) {
            visit(begin, end, history.write.core >= 0 || history.atomics[0].core >= 0 || history.flags);
        });
    }

private:
    struct Access {
        int64_t core = -1;
        uint64_t number = 0;
        Pipe pipe = Pipe::S;
        Site site{};
        Atomic atomic = Atomic::NONE;

        bool operator==(const Access &other) const
        {
            return core == other.core && number == other.number && pipe == other.pipe && site == other.site;
        }
    };

    // Reads do not race with each other, nor do atomic stores of one kind. Two cores of each are enough to remember,
    // because whoever comes next is not both of them.
    using Pair = std::array<Access, 2>;

    struct History {
        Access write;
        Pair reads;
        Pair atomics;
        bool flags = false;

        bool operator==(const History &other) const
        {
            return write == other.write && reads == other.reads && atomics == other.atomics && flags == other.flags;
        }
    };

    void Touch(const Core &core, const Clock &clock, const Instruction &instruction, const Access &now,
               const Flow &flow, const Range &range);

    Findings &findings_;
    std::vector<IntervalMap<History>> gm_;
    std::map<Channel, Clock> signalled_;
};
}  // namespace op_sim

// Finds accesses of one core that its pipes could perform in either order.
//
// Each pipe has a vector clock: how many instructions of every pipe are sure to be complete when its next one starts.
// Only flags, locks and barriers advance it. Queues count because they are built from flags.
#pragma once

#include <array>

#include "check/findings.h"
#include "machine/core.h"
#include "model/interval_map.h"

namespace op_sim {
class Ordering {
public:
    using Clock = std::array<uint64_t, PIPE_COUNT>;

    Ordering(const Core &core, bool autoSync, Findings &findings);

    void OnInstruction(const Instruction &instruction);
    void OnSetFlag(Event event, int32_t id);
    void OnWaitFlag(Event event, int32_t id);
    void OnLock(Pipe pipe, int32_t id);
    void OnUnlock(Pipe pipe, int32_t id);
    void OnBarrier(Pipe pipe);
    // The core has waited for a signal that came after this much of its own work.
    void OnHeardBack(const Clock &done) { Learn(Pipe::S, done); }

    uint64_t Issued(Pipe pipe) const { return issued_[static_cast<size_t>(pipe)]; }
    // What is sure to be complete when a signal from this pipe goes out.
    Clock Signal(Pipe pipe);
    // The first instruction of its pipe that no signal, past or to come, could report as done without this one.
    uint64_t FirstAlike(Pipe pipe, uint64_t number) const;

private:
    struct Access {
        uint64_t number = 0;  // on its pipe, from 1; 0 is no access
        const char *name = nullptr;
        Site site{};
        Pipe pipe = Pipe::S;
        Atomic atomic = Atomic::NONE;
        bool unitFlag = false;
        bool leads = false;

        bool operator==(const Access &other) const { return number == other.number && pipe == other.pipe; }
    };

    struct History {
        Access write;
        std::array<Access, PIPE_COUNT> reads;  // the last of each pipe since that write

        bool operator==(const History &other) const { return write == other.write && reads == other.reads; }
    };

    struct Touch {
        Range range;
        uint64_t begin;
        uint64_t end;
        bool write;
    };

    void AddTouch(const Range &range, uint64_t begin, uint64_t end, bool write);
    void AddShuffledBlocks(const Flow &flow);
    void ListTouches(const Instruction &instruction);
    void Check(const Access &now, const Touch &touch);
    bool Ordered(const Access &before, const Access &now, const Range &range);
    Clock AfterAllOf(Pipe pipe) const;
    void Learn(Pipe pipe, const Clock &clock);
    IntervalMap<History> &Memory(const Range &range);
    void ForgetSettledStores(IntervalMap<History> &memory) const;

    const Core &core_;
    const bool autoSync_;
    Findings &findings_;
    Clock issued_{};
    Clock toldApart_{};  // up to here, signals or the order within a pipe may part any two instructions
    std::array<Clock, PIPE_COUNT> known_{};
    Clock flags_[PIPE_COUNT * PIPE_COUNT][EVENT_IDS] = {};
    std::pair<Pipe, Clock> unlocked_[MUTEX_IDS] = {};
    IntervalMap<History> local_;
    std::vector<IntervalMap<History>> gm_;
    std::vector<Touch> touches_;
};
}  // namespace op_sim

#include "check/ordering.h"

#include "model/text.h"

namespace op_sim {
namespace {
constexpr size_t GM_RANGES_BEFORE_TIDYING = 64;

size_t Index(Pipe pipe)
{
    return static_cast<size_t>(pipe);
}

std::string Remedy(const Core &core, Pipe before, Pipe after)
{
    // A vector core has these only for the work that a Matmul has its Cube core do.
    if (!core.isCube && (before == Pipe::MTE1 || before == Pipe::FIX)) {
        return "wait for the Matmul, with WaitIterateAll or WaitIterateBatch";
    }
    if (!core.isCube && (after == Pipe::MTE1 || after == Pipe::FIX)) {
        after = Pipe::MTE3;  // which carries the message that starts that work
    }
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

Ordering::Clock Ordering::Signal(Pipe pipe)
{
    Clock clock = pipe == Pipe::ALL ? issued_ : AfterAllOf(pipe);
    clock[Index(Pipe::S)] = issued_[Index(Pipe::S)];
    toldApart_ = issued_;
    return clock;
}

// A signal to come reports all that is issued by now, or else a count that some clock holds already.
uint64_t Ordering::FirstAlike(Pipe pipe, uint64_t number) const
{
    uint64_t before = std::min(toldApart_[Index(pipe)], number - 1);
    const auto heed = [&](const Clock &clock) {
        before = clock[Index(pipe)] < number ? std::max(before, clock[Index(pipe)]) : before;
    };
    std::for_each(known_.begin(), known_.end(), heed);
    for (const auto &ids : flags_) {
        std::for_each(std::begin(ids), std::end(ids), heed);
    }
    for (const auto &lock : unlocked_) {
        heed(lock.second);
    }
    return before + 1;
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

// A pipe that takes back the lock that it had last does not wait for itself.
void Ordering::OnLock(Pipe pipe, int32_t id)
{
    if (unlocked_[id].first != pipe) {
        Learn(pipe, unlocked_[id].second);
    }
}

void Ordering::OnUnlock(Pipe pipe, int32_t id)
{
    unlocked_[id] = {pipe, AfterAllOf(pipe)};
}

void Ordering::OnBarrier(Pipe pipe)
{
    Learn(pipe, pipe == Pipe::ALL ? issued_ : AfterAllOf(pipe));
}

bool Ordering::Ordered(const Access &before, const Access &now, const Range &range)
{
    if (before.number <= known_[Index(now.pipe)][Index(before.pipe)]) {
        return true;
    }
    const bool takeTurns = before.unitFlag && now.unitFlag && before.pipe != now.pipe && range.space == Space::CUBE &&
                           MemoryAt(range.address) == op_sim::Memory::L0C;
    if (takeTurns || (before.leads && before.pipe == now.pipe)) {
        Clock clock = known_[Index(before.pipe)];
        clock[Index(before.pipe)] = before.number;
        Learn(now.pipe, clock);
        return true;
    }
    const bool bothVector = before.pipe == Pipe::V && now.pipe == Pipe::V;
    if ((before.pipe == Pipe::S && now.pipe == Pipe::S) ||
        (bothVector && core_.chip.arch.Has(Capability::ORDERED_VECTOR_CALLS))) {
        return true;  // the hardware keeps these in order
    }
    // The compiler adds vector barriers and every flag that involves the scalar pipe, and nothing else. On a Cube core
    // it adds none.
    if (autoSync_ && !core_.isCube && (bothVector || before.pipe == Pipe::S || now.pipe == Pipe::S)) {
        Learn(now.pipe, AfterAllOf(before.pipe));
        return true;
    }
    return false;
}

IntervalMap<Ordering::History> &Ordering::Memory(const Range &range)
{
    return range.space == Space::GM ? gm_[static_cast<size_t>(range.object)] : local_;
}

void Ordering::AddTouch(const Range &range, uint64_t begin, uint64_t end, bool write)
{
    if (range.space != Space::UB && range.space != Space::CUBE &&
        (range.space != Space::GM || core_.ArgumentOf(range).role == Role::INPUT)) {
        return;
    }
    Touch *last = touches_.empty() ? nullptr : &touches_.back();
    if (last != nullptr && last->end == begin && last->write == write && last->range.space == range.space &&
        last->range.object == range.object) {
        last->end = end;
    } else {
        touches_.push_back({range, begin, end, write});
    }
}

void Ordering::AddShuffledBlocks(const Flow &flow)
{
    const Range &source = flow.sources[0];
    if (flow.dst.count < source.Bytes() / BLOCK_BYTES) {
        for (uint64_t element = 0; element < flow.dst.count; ++element) {
            const uint64_t begin = source.address + flow.offsets[element];
            AddTouch(source, begin, begin + source.ElementBytes(), false);
        }
        return;
    }
    const uint64_t first = source.address / BLOCK_BYTES;
    std::vector<bool> blocks(source.End() / BLOCK_BYTES + 1 - first);
    for (uint64_t element = 0; element < flow.dst.count; ++element) {
        blocks[(source.address + flow.offsets[element]) / BLOCK_BYTES - first] = true;
    }
    for (uint64_t block = first; block < first + blocks.size(); ++block) {
        if (blocks[block - first]) {
            AddTouch(source, block * BLOCK_BYTES, (block + 1) * BLOCK_BYTES, false);
        }
    }
}

// One operand at a time, so that the flows of a dense call join into one touch.
void Ordering::ListTouches(const Instruction &instruction)
{
    touches_.clear();
    for (uint32_t i = 0; i < std::extent_v<decltype(Flow::sources)>; ++i) {
        for (const Flow &flow : instruction) {
            if (i == 0 && flow.offsets != nullptr) {
                AddShuffledBlocks(flow);
            } else if (i < flow.sourceCount) {
                AddTouch(flow.sources[i], flow.sources[i].address, flow.sources[i].End(), false);
            }
        }
    }
    for (const Flow &flow : instruction) {
        AddTouch(flow.dst, flow.dst.address, flow.dst.End(), true);
    }
}

void Ordering::Check(const Access &now, const Touch &touch)
{
    Memory(touch.range).ForEach(touch.begin, touch.end, [&](uint64_t begin, uint64_t end, const History &history) {
        const auto race = [&](const Access &before, const char *code, const char *did) {
            if (Ordered(before, now, touch.range)) {
                return false;
            }
            const Place place = core_.Locate(touch.range, begin, end);
            findings_.Add(
                {code,
                 Concat(now.name, " on pipe ", Name(now.pipe), touch.write ? " writes " : " reads ", Describe(place),
                        ", which ", before.name, " on pipe ", Name(before.pipe), " at ", Describe(before.site),
                        " may still be ", did, "; ", Remedy(core_, before.pipe, now.pipe)),
                 now.site, place, core_.index},
                OtherSide{before.site, core_.index});
            return true;
        };
        bool reported = false;
        for (size_t pipe = 0; pipe < PIPE_COUNT && touch.write; ++pipe) {
            reported = race(history.reads[pipe], code::WRITE_AFTER_READ, "reading") || reported;
        }
        // Atomic stores of one kind give the same in either order.
        const bool commutes =
            touch.range.space == Space::GM && now.atomic != Atomic::NONE && now.atomic == history.write.atomic;
        if (!reported && !commutes) {
            race(history.write, touch.write ? code::WRITE_AFTER_WRITE : code::READ_AFTER_WRITE, "writing");
        }
    });
}

// GM has no size limit, so accesses that all the copy pipes know to be complete are dropped.
void Ordering::ForgetSettledStores(IntervalMap<History> &memory) const
{
    const auto settled = [this](const Access &access) {
        const size_t pipe = Index(access.pipe);
        const bool fixes = core_.isCube || Issued(Pipe::FIX) != 0;
        return access.number <= std::min({known_[Index(Pipe::MTE2)][pipe], known_[Index(Pipe::MTE3)][pipe],
                                          fixes ? known_[Index(Pipe::FIX)][pipe] : UINT64_MAX});
    };
    memory.EraseIf([&](const History &history) {
        return settled(history.write) && std::all_of(history.reads.begin(), history.reads.end(), settled);
    });
}

void Ordering::OnInstruction(const Instruction &instruction)
{
    const Access now{issued_[Index(instruction.pipe)] + 1,
                     instruction.name,
                     instruction.site,
                     instruction.pipe,
                     instruction.atomic,
                     instruction.unitFlag,
                     instruction.leads};
    ListTouches(instruction);
    for (const Touch &touch : touches_) {
        Check(now, touch);
    }
    issued_[Index(now.pipe)] = now.number;
    if (now.unitFlag || now.leads) {
        toldApart_[Index(now.pipe)] = now.number;
    }
    for (const Touch &touch : touches_) {
        IntervalMap<History> &memory = Memory(touch.range);
        memory.Update(touch.begin, touch.end, [&](History &history) {
            if (touch.write) {
                history = {now, {}};
            } else {
                history.reads[Index(now.pipe)] = now;
            }
        });
        if (touch.range.space == Space::GM && memory.Size() % GM_RANGES_BEFORE_TIDYING == 0) {
            ForgetSettledStores(memory);
        }
    }
}
}  // namespace op_sim

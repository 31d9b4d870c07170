#include "machine/ub_memory.h"

#include <algorithm>
#include <memory>

#include "model/chips.h"
#include "simd/streaming.h"

namespace op_sim {
namespace {
// Copying less than this is cheaper than keeping track of it.
constexpr uint64_t MIN_MIRROR_BYTES = 256;
constexpr size_t MAX_MIRRORS = 16;

template <typename T>
bool Intersect(T aBegin, T aEnd, T bBegin, T bEnd)
{
    return aBegin < bEnd && bBegin < aEnd;
}
}  // namespace

struct UbMemory::Storage {
    alignas(64) uint8_t bytes[MAX_UB_BYTES];
    std::vector<Mirror> mirrors;
    std::vector<Waiting> waiting;
};

UbMemory::Storage &UbMemory::ThreadStorage()
{
    thread_local const std::unique_ptr<Storage> storage = std::make_unique<Storage>();
    return *storage;
}

UbMemory::UbMemory(bool shortcuts)
    : shortcuts_(shortcuts),
      storage_(ThreadStorage()),
      bytes_(storage_.bytes),
      mirrors_(storage_.mirrors),
      waiting_(storage_.waiting)
{
    mirrors_.clear();
    waiting_.clear();
}

UbMemory::~UbMemory()
{
    if (streamed_) {
        FinishStreaming();
    }
}

// In pieces so small that loads and streaming stores stay in flight together. Only whole lines stream well, so a
// destination that starts inside one is stored plainly.
void UbMemory::Waiting::Stream(uint8_t *destination) const
{
    alignas(CACHE_LINE_BYTES) uint8_t piece[512];
    const uint64_t width = elementBytes[0];
    const uint64_t perLine = CACHE_LINE_BYTES / width;
    const uint64_t streamed =
        reinterpret_cast<uintptr_t>(destination) % CACHE_LINE_BYTES == 0 ? count / perLine * perLine : 0;
    const uint64_t perPiece = sizeof(piece) / width;
    for (uint64_t done = 0; done < streamed; done += perPiece) {
        const uint64_t elements = std::min(perPiece, streamed - done);
        for (size_t i = 0; i < 2; ++i) {
            Prefetch(sources[i] + done * elementBytes[i + 1], elements * elementBytes[i + 1]);
        }
        Run(piece, done, elements);
        Loops().streamLines(destination + done * width, piece, elements * width);
    }
    if (streamed != count) {
        Run(destination + streamed * width, streamed, count - streamed);
    }
}

void UbMemory::RunWaiting(uint8_t *destination, bool stream)
{
    streamed_ = streamed_ || stream;
    for (const Waiting &work : waiting_) {
        uint8_t *target = destination + (work.dst - waitingBegin_);
        stream ? work.Stream(target) : work.Run(target, 0, work.count);
    }
    waiting_.clear();
    waitingBegin_ = waitingEnd_ = 0;
}

void UbMemory::Flush()
{
    if (!waiting_.empty()) {
        RunWaiting(bytes_ + waitingBegin_, false);
    }
}

void UbMemory::Forget(uint64_t begin, uint64_t end)
{
    for (size_t i = mirrors_.size(); i-- > 0;) {
        Mirror &mirror = mirrors_[i];
        if (!Intersect(begin, end, mirror.begin, mirror.end)) {
            continue;
        }
        const Mirror before{mirror.begin, begin, mirror.source, mirror.constant};
        if (end < mirror.end) {
            mirror.source += end - mirror.begin;
            mirror.begin = end;
        } else {
            mirror = mirrors_.back();
            mirrors_.pop_back();
        }
        if (before.begin < before.end) {
            mirrors_.push_back(before);
        }
    }
}

template <typename Predicate>
void UbMemory::Materialise(Predicate wanted)
{
    for (size_t i = mirrors_.size(); i-- > 0;) {
        const Mirror &mirror = mirrors_[i];
        if (wanted(mirror)) {
            std::memcpy(bytes_ + mirror.begin, mirror.source, mirror.end - mirror.begin);
            mirrors_[i] = mirrors_.back();
            mirrors_.pop_back();
        }
    }
}

const uint8_t *UbMemory::Read(uint64_t address, uint64_t bytes)
{
    const uint64_t end = address + bytes;
    if (Intersect(address, end, waitingBegin_, waitingEnd_)) {
        Flush();
    }
    for (const Mirror &mirror : mirrors_) {
        if (mirror.constant && mirror.begin <= address && end <= mirror.end) {
            return mirror.source + (address - mirror.begin);
        }
    }
    Materialise([&](const Mirror &mirror) { return Intersect(address, end, mirror.begin, mirror.end); });
    return bytes_ + address;
}

uint8_t *UbMemory::Write(uint64_t address, uint64_t bytes)
{
    Flush();
    Forget(address, address + bytes);
    return bytes_ + address;
}

uint8_t *UbMemory::Modify(uint64_t address, uint64_t bytes)
{
    Flush();
    Materialise([&](const Mirror &mirror) { return Intersect(address, address + bytes, mirror.begin, mirror.end); });
    return bytes_ + address;
}

void UbMemory::Settle()
{
    Materialise([](const Mirror &mirror) { return !mirror.constant; });
    if (streamed_) {
        FinishStreaming();
    }
}

void UbMemory::Expose()
{
    Modify(0, MAX_UB_BYTES);
    shortcuts_ = false;
}

void UbMemory::Load(uint64_t address, const uint8_t *source, uint64_t bytes, bool constant)
{
    uint8_t *destination = Write(address, bytes);
    if (shortcuts_ && constant && bytes >= MIN_MIRROR_BYTES && mirrors_.size() < MAX_MIRRORS) {
        mirrors_.push_back({address, address + bytes, source, true});
    } else {
        std::memcpy(destination, source, bytes);
    }
}

void UbMemory::Store(uint8_t *destination, uint64_t address, uint64_t bytes, bool large)
{
    // An earlier result may be mirrored from the bytes that are about to change.
    Materialise([&](const Mirror &mirror) {
        return Intersect<const uint8_t *>(destination, destination + bytes, mirror.source,
                                          mirror.source + (mirror.end - mirror.begin));
    });
    if (!waiting_.empty() && address == waitingBegin_ && address + bytes == waitingEnd_ &&
        mirrors_.size() < MAX_MIRRORS) {
        RunWaiting(destination, large && HAS_STREAMING_STORES);
        mirrors_.push_back({address, address + bytes, destination, false});
    } else {
        std::memcpy(destination, Read(address, bytes), bytes);
    }
}

void UbMemory::Compute(const VectorWork &work)
{
    const auto source = [&](uint32_t i) -> const uint8_t * {
        const uint64_t width = work.elementBytes[i + 1];
        return i < work.sourceCount ? Read(work.sources[i], width == 0 ? work.gatherBytes : work.count * width)
                                    : nullptr;
    };
    const uint8_t *first = source(0);
    const uint8_t *second = source(1);
    const uint64_t end = work.dst + work.count * work.elementBytes[0];
    if (work.dst != waitingEnd_) {
        Flush();
    }
    Forget(work.dst, end);
    waitingBegin_ = waiting_.empty() ? work.dst : waitingBegin_;
    waitingEnd_ = end;
    waiting_.emplace_back() = {work.loop,       work.dst,
                               {first, second}, work.scalar,
                               work.count,      {work.elementBytes[0], work.elementBytes[1], work.elementBytes[2]}};
    if (!shortcuts_) {
        Flush();
    }
}
}  // namespace op_sim

#include "core/ub_memory.h"

#include <memory>

#include "model/chips.h"

namespace op_sim {
namespace {
// Copying less than this is cheaper than keeping track of it.
constexpr uint64_t MIN_MIRROR_BYTES = 256;
constexpr size_t MAX_MIRRORS = 16;

template <typename T>
bool Overlap(T aBegin, T aEnd, T bBegin, T bEnd)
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

void UbMemory::RunWaiting(uint8_t *destination)
{
    for (const Waiting &work : waiting_) {
        work.loop(destination + (work.dst - waitingBegin_), work.sources[0], work.sources[1], work.scalar, work.count);
    }
    waiting_.clear();
    waitingBegin_ = waitingEnd_ = 0;
}

void UbMemory::Flush()
{
    RunWaiting(bytes_ + waitingBegin_);
}

void UbMemory::Forget(uint64_t begin, uint64_t end)
{
    for (size_t i = mirrors_.size(); i-- > 0;) {
        const Mirror mirror = mirrors_[i];
        if (!Overlap(begin, end, mirror.begin, mirror.end)) {
            continue;
        }
        mirrors_[i] = mirrors_.back();
        mirrors_.pop_back();
        if (mirror.begin < begin) {
            mirrors_.push_back({mirror.begin, begin, mirror.source, mirror.constant});
        }
        if (end < mirror.end) {
            mirrors_.push_back({end, mirror.end, mirror.source + (end - mirror.begin), mirror.constant});
        }
    }
}

template <typename Predicate>
void UbMemory::Materialise(Predicate wanted)
{
    for (size_t i = mirrors_.size(); i-- > 0;) {
        const Mirror mirror = mirrors_[i];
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
    if (Overlap(address, end, waitingBegin_, waitingEnd_)) {
        Flush();
    }
    for (const Mirror &mirror : mirrors_) {
        if (mirror.constant && mirror.begin <= address && end <= mirror.end) {
            return mirror.source + (address - mirror.begin);
        }
    }
    Materialise([&](const Mirror &mirror) { return Overlap(address, end, mirror.begin, mirror.end); });
    return bytes_ + address;
}

uint8_t *UbMemory::Write(uint64_t address, uint64_t bytes)
{
    Flush();
    Forget(address, address + bytes);
    return bytes_ + address;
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

void UbMemory::Store(uint8_t *destination, uint64_t address, uint64_t bytes)
{
    // An earlier result may be mirrored from the bytes that are about to change.
    Materialise([&](const Mirror &mirror) {
        return Overlap<const uint8_t *>(destination, destination + bytes, mirror.source,
                                        mirror.source + (mirror.end - mirror.begin));
    });
    if (!waiting_.empty() && address == waitingBegin_ && address + bytes == waitingEnd_ &&
        mirrors_.size() < MAX_MIRRORS) {
        RunWaiting(destination);
        mirrors_.push_back({address, address + bytes, destination, false});
    } else {
        std::memcpy(destination, Read(address, bytes), bytes);
    }
}

void UbMemory::Compute(const VectorWork &work)
{
    Waiting next{work.loop, work.dst, {nullptr, nullptr}, work.scalar, work.count};
    for (uint32_t i = 0; i < work.sourceCount; ++i) {
        next.sources[i] = Read(work.sources[i], work.sourceBytes[i]);
    }
    const uint64_t end = work.dst + work.dstBytes;
    if (work.dst != waitingEnd_) {
        Flush();
    }
    Forget(work.dst, end);
    waitingBegin_ = waiting_.empty() ? work.dst : waitingBegin_;
    waitingEnd_ = end;
    waiting_.push_back(next);
    if (!shortcuts_) {
        Flush();
    }
}
}  // namespace op_sim

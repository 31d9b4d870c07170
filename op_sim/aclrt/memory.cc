#include "memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <deque>
#include <mutex>

#include "machine/launch.h"
#include "model/round_up.h"

namespace op_sim::aclrt {
namespace {
constexpr uint64_t ALIGNMENT = 64;
constexpr uint64_t FENCE_BYTES = uint64_t{1} << 30;
constexpr uint64_t MAX_BYTES = uint64_t{128} << 30;  // more than any chip has
constexpr size_t MAX_FREED = 4096;

// Programs free memory from the destructors of their globals, so this outlives them.
struct Heap {
    std::mutex mutex;  // for `all`, which any thread asks about as it reads a file, even during a launch
    std::map<uintptr_t, std::unique_ptr<Allocation>> all;
    std::map<uintptr_t, Allocation *> live[2];
    std::deque<uintptr_t> freed;

    static Heap &Get()
    {
        static Heap &heap = *new Heap;
        return heap;
    }
};
}  // namespace

uint64_t PageBytes()
{
    return static_cast<uint64_t>(getpagesize());
}

Allocation::Allocation(bool device, uint64_t size, CallerPtr by) : onDevice(device), bytes(size), madeBy(std::move(by))
{
    if (bytes > MAX_BYTES) {
        throw std::bad_alloc();
    }
    const uint64_t held = RoundUp(onDevice ? Argument{"", Role::WORKSPACE, bytes}.PaddedBytes() : bytes, ALIGNMENT);
    pageBytes_ = RoundUp(held, PageBytes());
    rangeBytes_ = pageBytes_ + 2 * FENCE_BYTES;
    void *range = mmap(nullptr, rangeBytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) {
        throw std::bad_alloc();
    }
    range_ = reinterpret_cast<uintptr_t>(range);
    pages_ = range_ + FENCE_BYTES;
    address = pages_ + pageBytes_ - held;  // so that a pointer which runs on soon meets the fence

    constexpr int open = PROT_READ | PROT_WRITE;
    const int file = memfd_create(onDevice ? "device" : "host", MFD_CLOEXEC);
    const bool mapped = ftruncate(file, static_cast<off_t>(pageBytes_)) == 0 &&
                        mmap(reinterpret_cast<void *>(pages_), pageBytes_, onDevice ? PROT_NONE : open,
                             MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED;
    void *data = mapped ? mmap(nullptr, pageBytes_, open, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (data == MAP_FAILED) {
        munmap(range, rangeBytes_);
        throw std::bad_alloc();
    }
    data_ = static_cast<uint8_t *>(data);
}

Allocation::~Allocation()
{
    munmap(reinterpret_cast<void *>(range_), rangeBytes_);
}

std::string Allocation::Text() const
{
    return Concat("the ", onDevice ? "device" : "host", " memory from ", madeBy->Text());
}

std::string Allocation::Bytes(uintptr_t at, uint64_t count) const
{
    const auto begin = static_cast<int64_t>(at - address);
    return count == 1 ? Concat("byte ", begin, " of ", Text())
                      : Describe(Place{Text(), begin, begin + static_cast<int64_t>(count)});
}

void Allocation::Protect(int protection, uintptr_t at, uint64_t count) const
{
    const uintptr_t first = at / PageBytes() * PageBytes();
    mprotect(reinterpret_cast<void *>(first), at + count - first, protection);
}

void Allocation::Release(CallerPtr by)
{
    freedBy = std::move(by);
    contents = {};
    munmap(data_, pageBytes_);
    mmap(reinterpret_cast<void *>(pages_), pageBytes_, PROT_NONE,
         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

Allocation &Allocate(bool onDevice, uint64_t bytes, CallerPtr by)
{
    auto made = std::make_unique<Allocation>(onDevice, bytes, std::move(by));
    Allocation &allocation = *made;
    const std::lock_guard<std::mutex> lock(Heap::Get().mutex);
    Heap::Get().all[allocation.address] = std::move(made);
    Heap::Get().live[onDevice][allocation.address] = &allocation;
    return allocation;
}

void Free(Allocation &allocation, CallerPtr by)
{
    Heap &heap = Heap::Get();
    allocation.Release(std::move(by));
    heap.live[allocation.onDevice].erase(allocation.address);
    heap.freed.push_back(allocation.address);
    if (heap.freed.size() > MAX_FREED) {
        const std::lock_guard<std::mutex> lock(heap.mutex);
        heap.all.erase(heap.freed.front());
        heap.freed.pop_front();
    }
}

Allocation *AllocationAt(uintptr_t address)
{
    const std::lock_guard<std::mutex> lock(Heap::Get().mutex);
    const auto &all = Heap::Get().all;
    const auto next = all.upper_bound(address);
    if (next != all.end() && next->second->IsNear(address)) {
        return next->second.get();
    }
    return next != all.begin() && std::prev(next)->second->IsNear(address) ? std::prev(next)->second.get() : nullptr;
}

const std::map<uintptr_t, Allocation *> &LiveAllocations(bool onDevice)
{
    return Heap::Get().live[onDevice];
}

bool IsMapped(uintptr_t address)
{
    unsigned char resident = 0;
    return mincore(reinterpret_cast<void *>(address / PageBytes() * PageBytes()), 1, &resident) == 0;
}

std::string UsesFreed(const Allocation &allocation)
{
    return Concat(" uses ", allocation.Text(), " after ", allocation.freedBy->Text(), "; free it after its last use");
}
}  // namespace op_sim::aclrt

// What aclrtMalloc and aclrtMallocHost give.
//
// Each allocation is mapped twice. The model uses one mapping. The program gets the other, far from any neighbour,
// whose pages are shut while it may not touch them; traps.cc hears when it does.
#pragma once

#include "model/interval_map.h"
#include "report.h"

namespace op_sim::aclrt {
// What some bytes of device memory hold. Those with no entry were never written.
struct Content {
    std::shared_ptr<const Finding> garbage;  // if they stem from a read of such bytes: that read
    const char *kernel = "";

    bool operator==(const Content &other) const { return garbage == other.garbage; }
};

class Allocation {
public:
    // Throws std::bad_alloc.
    Allocation(bool device, uint64_t size, CallerPtr by);
    Allocation(const Allocation &) = delete;
    ~Allocation();

    bool IsNear(uintptr_t at) const { return at - range_ < rangeBytes_; }
    bool Holds(uintptr_t at, uint64_t count = 1) const
    {
        return at - address <= bytes && count <= bytes - (at - address);
    }
    bool IsOnItsPages(uintptr_t at) const { return at - pages_ < pageBytes_; }
    uintptr_t PagesBegin() const { return pages_; }
    uintptr_t PagesEnd() const { return pages_ + pageBytes_; }
    uint8_t *Data(uintptr_t at) const { return data_ + (at - pages_); }
    // Such as "the device memory from aclrtMalloc at add.asc:12".
    std::string Text() const;
    std::string Bytes(uintptr_t at, uint64_t count) const;

    // `protection` is as for mprotect, and goes for every page that holds some of these bytes.
    void Protect(int protection, uintptr_t at, uint64_t count) const;
    void Protect(int protection) const { Protect(protection, pages_, pageBytes_); }
    void Release(CallerPtr by);

    const bool onDevice;
    const uint64_t bytes;
    const CallerPtr madeBy;
    CallerPtr freedBy;
    uintptr_t address = 0;
    IntervalMap<Content> contents;  // by offset

private:
    uintptr_t range_ = 0;
    uint64_t rangeBytes_;
    uintptr_t pages_ = 0;
    uint64_t pageBytes_;
    uint8_t *data_ = nullptr;
};

uint64_t PageBytes();

Allocation &Allocate(bool onDevice, uint64_t bytes, CallerPtr by);
// Its addresses stay taken for a while, so that a later use is seen.
void Free(Allocation &allocation, CallerPtr by);
// The allocation, live or freed, that an address lies in or near.
Allocation *AllocationAt(uintptr_t address);
const std::map<uintptr_t, Allocation *> &LiveAllocations(bool onDevice);
// Whether the address is of memory that the process has from elsewhere, such as malloc or its stack.
bool IsMapped(uintptr_t address);

// The rest of a sentence that starts with who uses a freed allocation.
std::string UsesFreed(const Allocation &allocation);
}  // namespace op_sim::aclrt

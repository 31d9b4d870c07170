#include "machine/small_inputs.h"

#include <sys/mman.h>

#include "model/round_up.h"
#include "model/text.h"

namespace op_sim {
namespace {
// An index of 32 bits cannot reach from one range into the next.
constexpr uint64_t RANGE_BYTES = uint64_t{1} << 35;
constexpr uint64_t MAPPED_BYTES = 65536;  // whole pages on any system
constexpr uint64_t GM_ALIGNMENT = 512;

// Each thread reserves the addresses once. A system that has too few gives none, and nothing is lent.
struct Ranges {
    Ranges()
    {
        void *reserved = mmap(nullptr, RANGE_BYTES * SmallInputs::MAX_COUNT, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        base = reserved == MAP_FAILED ? nullptr : static_cast<uint8_t *>(reserved);
        for (; base != nullptr && count < SmallInputs::MAX_COUNT; ++count) {
            if (mprotect(End(count) - MAPPED_BYTES, MAPPED_BYTES, PROT_READ | PROT_WRITE) != 0) {
                break;
            }
        }
    }

    ~Ranges()
    {
        if (base != nullptr) {
            munmap(base, RANGE_BYTES * SmallInputs::MAX_COUNT);
        }
    }

    uint8_t *End(size_t range) const { return base + range * RANGE_BYTES + RANGE_BYTES / 2; }

    uint8_t *base;
    size_t count = 0;
};
}  // namespace

std::vector<uint8_t *> SmallInputs::Lend(const Launch &launch)
{
    std::vector<uint8_t *> parameters = launch.parameters;
    for (size_t index = 0; index < launch.arguments.size(); ++index) {
        const Argument &argument = launch.arguments[index];
        if (argument.role != Role::INPUT || argument.bytes > MAX_BYTES || argument.bytes == 0) {
            continue;
        }
        thread_local const Ranges ranges;
        const auto parameter =
            std::find(parameters.begin(), parameters.end(), reinterpret_cast<uint8_t *>(ArgumentAddress(index)));
        if (parameter != parameters.end() && copies_.size() < ranges.count) {
            const uint64_t padded = RoundUp(argument.bytes, GM_ALIGNMENT);
            *parameter = ranges.End(copies_.size()) - padded;
            const uint64_t known = launch.hasData ? argument.bytes : 0;
            std::fill_n(std::copy_n(argument.data, known, *parameter), padded - known, 0);
            copies_.push_back({index, *parameter});
        }
    }
    return parameters;
}

uintptr_t SmallInputs::MadeUp(uintptr_t address) const
{
    for (const Copy &copy : copies_) {
        const uintptr_t offset = address - reinterpret_cast<uintptr_t>(copy.data);
        if (offset + RANGE_BYTES / 2 < RANGE_BYTES) {
            return ArgumentAddress(copy.argument) + offset;
        }
    }
    return 0;
}

void SmallInputs::RequireUnchanged(const Launch &launch) const
{
    for (const Copy &copy : copies_) {
        const Argument &argument = launch.arguments[copy.argument];
        if (launch.hasData && std::memcmp(copy.data, argument.data, argument.bytes) != 0) {
            throw Fault{code::INPUT_WRITTEN,
                        Concat("the kernel writes through a pointer to '", argument.name,
                               "', an input that other nodes may still read; write only to outputs"),
                        {}};
        }
    }
}
}  // namespace op_sim

// What a launch computes, as loops that run straight from its inputs to its outputs.
#pragma once

#include <string>
#include <vector>

#include "machine/launch.h"
#include "simd/loops.h"

namespace op_sim::replay {
// Steps go at different speeds through their operands. Each speed is an amount for this many bytes of the result.
constexpr uint64_t UNIT_BYTES = 256;
constexpr uint64_t MIN_BLOCK_BYTES = 2 * UNIT_BYTES;

// These hold a recording to a few MiB.
constexpr size_t MAX_STEPS = 32768;
constexpr uint64_t MAX_AREA_BYTES = 2 << 20;  // of constants, of scratch and of slots

// Time is estimated as the bytes that could be copied in it. This is what it takes to start a loop.
constexpr uint64_t LOOP_COST = 512;

// The memories that steps use. The launch's arguments follow.
enum Area : uint32_t { CONSTANTS, SCRATCH, SLOTS, FIRST_ARGUMENT };
constexpr size_t MAX_ARGUMENTS = 29;

struct Operand {
    uint32_t area = CONSTANTS;
    uint32_t pace = 0;  // bytes for each unit; 0 if every block finds it in the same place
    int64_t offset = 0;
    int64_t pitch = 0;  // from row to row
};

struct Step {
    Loop loop;
    uint64_t scalar;
    uint64_t elements;    // for each unit
    Operand operands[3];  // dst, and the sources
};

// Rows of a result. Each is made in blocks so small that what one step hands to the next stays in the host's L1 cache.
struct Sweep {
    uint64_t bytes;  // of a row
    uint64_t rows = 1;
    uint64_t blockBytes = 0;
    bool streams = false;     // the result goes round the host's caches
    std::vector<Step> fills;  // each repeats a pattern of `scalar` bytes over a slot, for all blocks of a row
    std::vector<Step> steps;  // the last one writes the result
    // The parts of arguments that it walks through with ordinary loads and stores.
    std::vector<Operand> walks{};
};

// Bytes of an input that the kernel has looked at, and so may have steered it.
struct Premise {
    size_t argument;
    uint64_t offset;
    std::string bytes;
};

struct Recording {
    // Whether the launch's inputs meet the premises.
    bool Holds(const Launch &launch) const;
    // Does the work of the cores from `first` up to `last`.
    void Play(const Launch &launch, size_t first, size_t last) const;

    std::vector<std::vector<Sweep>> cores;
    std::vector<Premise> premises;
    std::string constants;
    uint64_t scratchBytes = 0;
    uint64_t slotBytes = 0;
};

// Thrown on meeting a launch that cannot be recorded, or is not worth it.
struct Unrecordable {};

inline void Require(bool recordable)
{
    if (!recordable) {
        throw Unrecordable{};
    }
}
}  // namespace op_sim::replay

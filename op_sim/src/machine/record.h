// What one instruction does. The checker and the profiler see nothing else of it.
#pragma once

#include "op_sim/device.h"
#include "simd/loops.h"

namespace op_sim {
enum class Space : uint8_t {
    UB,
    CUBE,  // any memory of a Cube core; the address says which
    GM,
    REGISTER,  // of the vector unit; it carries a result from one flow or instruction to a later one
    SCALAR,    // the kernel's own variables
    HIDDEN,    // within a Matmul; it has no bytes, and only carries what is known of values from one record to the next
};

// Consecutive elements.
struct Range {
    Space space;
    int32_t object;    // the local buffer or the kernel argument
    uint64_t address;  // in bytes, from the start of UB or of the argument
    uint64_t count;
    uint32_t elementBits;   // 1 for a mask, otherwise whole bytes
    uint32_t firstBit = 0;  // of a mask, within its first byte

    constexpr uint32_t ElementBytes() const { return elementBits / 8; }
    constexpr uint64_t Bytes() const { return (firstBit + count * elementBits + 7) / 8; }
    constexpr uint64_t End() const { return address + Bytes(); }

    constexpr Range Part(uint64_t first, uint64_t elements) const
    {
        const uint64_t bit = firstBit + first * elementBits;
        return {space, object, address + bit / 8, elements, elementBits, static_cast<uint32_t>(bit % 8)};
    }

    constexpr bool Overlaps(const Range &other) const { return address < other.End() && other.address < End(); }
};

constexpr uint64_t REGISTER_BYTES = 64;
inline constexpr Range ACCUMULATOR{Space::REGISTER, 0, 0, 1, 32};
inline constexpr Range SUM_REGISTER{Space::REGISTER, 0, 8, 1, 32};
inline constexpr Range EXTREME_REGISTER{Space::REGISTER, 0, 16, 1, 64};
inline constexpr Range COMPARE_REGISTER{Space::REGISTER, 0, 32, 16, 8};
inline constexpr Range SCALAR_VALUE{Space::SCALAR, 0, 0, 1, 64};

// How the elements of dst depend on the sources.
enum class Dependence : uint8_t {
    LANES,     // each on the element at the same place of every source; with no source, they are constants
    BITS,      // the same, and each bit on the same bit alone
    CHOSEN,    // each on its bit of source 0, a mask, and on source 1 if that is set or else source 2, if there is one
    SHUFFLED,  // each on the element of source 0 that `offsets` names, and by lane on the other sources
    REDUCED,   // each on every element of every source
    PRODUCT,   // as the instruction's `product` says, on the matrices in sources 0 and 1, and on source 2 if there is
               // one
    GARBAGE,   // on nothing that a kernel may rely on, as in scratch space
};

// A step of an instruction, which reads all its sources and then writes dst.
struct Flow {
    Flow(Dependence how, const Range &to, std::initializer_list<Range> from = {}) : dependence(how), dst(to)
    {
        for (const Range &source : from) {
            sources[sourceCount++] = source;
        }
    }

    Dependence dependence;
    Range dst;
    uint32_t sourceCount = 0;
    Range sources[3] = {};
    const uint32_t *offsets = nullptr;  // SHUFFLED: in bytes from source 0's address; null in a run without data
    const uint8_t *choices = nullptr;   // CHOSEN: the bytes of the mask
    const uint8_t *values = nullptr;    // what a store from the hidden space brings
};

enum class Atomic : uint8_t {
    NONE,
    ADD,
    MAX,
    MIN,
    FLAGS,  // cores signal to each other through these bytes, so they are meant to be shared
};

// The shape of an Mmad. Its first matrix is in Zz order, or is one plain row; the second is in Zn order and the result
// in Nz order. Source 2 is the result as it was, or a row of biases.
struct Product {
    uint32_t m;
    uint32_t n;
    uint32_t k;
    uint32_t elementBits;     // of the two matrices
    uint32_t fractalsPerRow;  // of the first
    uint32_t rightK;          // the rows of the second, which are half as many if it is sparse

    // The byte at which each block of a row, a column or the sums starts.
    constexpr uint64_t Left(uint64_t row, uint64_t block) const
    {
        return (m == 1 ? block : (row / 16 * fractalsPerRow + block) * 16 + row % 16) * 32;
    }
    constexpr uint64_t Right(uint64_t column, uint64_t block) const
    {
        return (block * ((n + 15) / 16 * 16) + column) * 32;
    }
    constexpr uint64_t Sums(uint64_t row, uint64_t block) const { return (block * ((m + 15) / 16 * 16) + row) * 64; }
};

// How to make an instruction's results again from other data. With neither `loop` nor `moves`, only the instruction
// can.
struct Effect {
    Loop loop = nullptr;  // gives each flow's dst from its sources
    uint64_t scalar = 0;
    bool readsDst = false;  // which is then the last source
    bool copies = false;    // the loop gives its source unchanged
    // Each flow only moves bytes, and only those that the flows name steer it. One with no source repeats `scalar`, or
    // else the first element of the flow before it.
    bool moves = false;
    uint32_t scalarBytes = 0;
    bool repeatsFirst = false;

    static Effect Moving(uint64_t filler = 0, uint32_t bytes = 0, bool first = false)
    {
        return {nullptr, filler, false, false, true, bytes, first};
    }
};

struct Instruction {
    const char *name;
    Pipe pipe;
    Site site;
    const Flow *flows;
    size_t flowCount;
    double repeats = 0;  // of the vector unit, or steps of the Cube's
    double cyclesPerRepeat = 0;
    Atomic atomic = Atomic::NONE;  // a store that joins its data with what GM holds
    bool bypassL2 = false;
    Dtype dtype = Dtype::UNDEFINED;  // of its result
    double error = 0;                // the largest relative error of that result on a device
    uint64_t estimatedSteps = 0;     // of a high-level call: about how many basic calls it stands for
    const Product *product = nullptr;
    uint64_t burstBytes = 0;  // of a copy that changes the layout, and so has flows shorter than its bursts in GM
    bool unitFlag = false;    // in L0C, it takes turns with the other pipe's instructions that have one
    bool leads = false;       // the next instruction of its pipe cannot overtake it
    Effect effect{};

    const Flow *begin() const { return flows; }
    const Flow *end() const { return flows + flowCount; }
};
}  // namespace op_sim

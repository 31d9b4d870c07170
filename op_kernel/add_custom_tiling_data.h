// What tiling tells the kernel. The host compiles this file too, as C++11.
//
// Counts are in lanes. A lane is one element, or half of a 64-bit one, since no vector instruction is wider than
// 32 bits.
#ifndef ADD_CUSTOM_TILING_DATA_H
#define ADD_CUSTOM_TILING_DATA_H

#include <cstdint>

namespace AddCustomOp {
constexpr uint32_t MAX_AXES = 9;      // rank 8, and the halves of a 64-bit element
constexpr uint32_t BLOCK_BYTES = 32;  // every UB operand starts on a block
constexpr uint32_t UNIT_BYTES = 512;  // cores that touch the same 512 bytes of GM are serialised
constexpr uint32_t BUFFER_NUM = 2;

// An operand's buffers total a multiple of 512 bytes, and this gap follows them. What an Add reads from one operand
// is then an odd multiple of 256 bytes from the next, and the two share no bank group.
constexpr uint32_t BANK_GAP_BYTES = 256;
// For dtypes that the Add instruction lacks.
constexpr uint32_t ADDER_SCRATCH_BYTES = 32768;
// The offsets of one Gather. Three such tables and, for 8-bit data, one widened chunk make its scratch.
constexpr uint32_t GATHER_LANES = 2048;
constexpr uint32_t GATHER_TABLE_BYTES = GATHER_LANES * sizeof(uint32_t);

enum class OperandMode : uint32_t {
    FLAT,    // as large as the output, streamed tile by tile
    COLUMN,  // one value for each long, aligned row; a scalar is a single row
    ROW,     // long, aligned rows that repeat, added from where they lie in UB
    GATHER,  // any other pattern, expanded to a tile by Gather
};

// The output's axes as one operand sees them, innermost first. Neighbours that it treats alike are merged, so
// broadcast and real axes alternate.
struct OperandTiling {
    int64_t dims[MAX_AXES];
    uint32_t axisCount;
    uint32_t innermostBroadcast;
    OperandMode mode;
    uint32_t bypassL2;
    uint32_t tileAxis;     // the outermost axis of which one step fits in a tile
    uint32_t chunkAxis;    // GATHER: the same, for a chunk
    uint32_t windowLanes;  // ROW and GATHER: room for the source lanes behind one tile
    uint32_t chunkLanes;   // GATHER: lanes for each instruction
};

struct AddCustomTilingData {
    int64_t totalLanes;
    int64_t unitsPerCore;
    uint32_t coresWithExtraUnit;  // the first ones
    uint32_t tileLanes;
    OperandTiling x;
    OperandTiling y;
};
}  // namespace AddCustomOp

#endif

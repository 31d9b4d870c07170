// What tiling tells the kernel. The host compiles this file too, as C++11.
//
// Counts are in lanes. A lane is one element, or half of a 64-bit one, since no vector instruction is wider than
// 32 bits.
//
// The output's inner axes make a "plane", and its outer axes count the planes. Each core gets the same band of lanes
// in a range of planes. It takes a strip of that band down through all its planes, and then the next strip. An operand
// that repeats from plane to plane thus stays in UB, however large it is.
//
//              |  band 0       |  band 1       |
//              | strip | strip | strip | strip |
//     plane 0  |   1   |   3   |   1   |   3   |    Two cores, each with four tiles of two planes.
//     plane 1  |   1   |   3   |   1   |   3   |
//     plane 2  |   2   |   4   |   2   |   4   |
//     plane 3  |   2   |   4   |   2   |   4   |
//
// Unless that saves traffic, the whole output is one plane.
#ifndef ADD_CUSTOM_TILING_DATA_H
#define ADD_CUSTOM_TILING_DATA_H

#include <cstdint>

namespace AddCustomOp {
constexpr uint32_t MAX_AXES = 9;  // rank 8, and the halves of a 64-bit element
constexpr uint32_t MAX_OUTER_AXES = 4;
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

// How an operand lies within a plane.
enum class OperandMode : uint32_t {
    FLAT,    // as large as the plane, streamed tile by tile
    COLUMN,  // one value for each long, aligned row; a scalar is a single row
    ROW,     // long, aligned rows that repeat, added from where they lie in UB
    GATHER,  // any other pattern, expanded to a tile by Gather
};

// The plane's axes as one operand sees them, innermost first. Neighbours that it treats alike are merged, so
// broadcast and real axes alternate.
struct OperandTiling {
    int64_t dims[MAX_AXES];
    uint32_t axisCount;
    uint32_t innermostBroadcast;
    OperandMode mode;
    uint32_t bypassL2;
    uint32_t stripAxis;    // the outermost axis of which one step fits in a strip
    uint32_t chunkAxis;    // GATHER: the same, for a chunk
    uint32_t windowLanes;  // room for the source lanes behind one strip of one plane
    uint32_t chunkLanes;   // GATHER: lanes for each instruction
    uint32_t periodLanes;  // GATHER: the fewest that are both whole blocks and whole steps of the chunk axis
};

// Strides are 0 where an operand is broadcast.
struct OuterAxis {
    int64_t size;
    int64_t xStride;
    int64_t yStride;
    int64_t zStride;
};

struct AddCustomTilingData {
    int64_t planeLanes;
    int64_t planeCount;  // 0 for an empty output
    uint32_t bands;
    uint32_t coresPerBand;
    uint32_t grainLanes;  // each band starts on a multiple of this
    uint32_t stripLanes;  // whole units
    uint32_t tilePlanes;
    uint32_t tileAxis;  // the outer axis along which a tile's planes follow each other
    uint32_t outerCount;
    OuterAxis outer[MAX_OUTER_AXES];  // the innermost loop's first
    OperandTiling x;
    OperandTiling y;
};
}  // namespace AddCustomOp

#endif

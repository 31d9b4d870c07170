// The facts about each chip, from the platform tables of CANN 8.1.RC1 and, for the Ascend 950, of PyPTO.
#pragma once

#include <string>

#include "op_sim/device.h"

namespace op_sim {
constexpr uint32_t BLOCK_BYTES = 32;
constexpr uint32_t REPEAT_BYTES = 256;
constexpr uint32_t REPEAT_BLOCKS = REPEAT_BYTES / BLOCK_BYTES;
constexpr uint32_t MAX_UB_BYTES = 262144;

// How architectures differ, apart from the dtypes in the instruction table. A new one has none until it names them.
enum class Capability : uint8_t {
    SUM_IN_REGISTER,        // ReduceSum's count form adds its repeats in a register, and needs no scratch
    BRCB_SCRATCH,           // Brcb takes the top of UB
    BUFFER_POOLS,           // TBufPool
    CAST_FROM_INT4,         // to float16
    CAST_TO_INT4,           // from float16
    COMPARE_CLEARS_REST,    // of its register, above the 64 bits of a float32 repeat, as Huawei's example expects
    COMPARE_EQUAL_INT32,    // Compare takes int32 only with CMPMODE::EQ
    COMPARE_HEEDS_MASK,     // otherwise Compare works in whole repeats
    CUBE_CALLS,             // its Cube core is the one in model/cube.h
    EMPTY_CALLS,            // a vector call with a count, mask or length of 0 is documented to do nothing
    EMPTY_COPIES,           // the same for a copy to or from GM
    GATHER_16_BIT_INDEX,    // Gather holds the index of an 8- or 16-bit element in 16 bits
    GATHER_MASK_BY_REPEAT,  // GatherMask has pattern 7, and its count is that of each repeat rather than of all
    GATHER_REPEAT_LIMIT,    // Gather is one instruction, so it has at most 255 repeats
    HARDWARE_BARRIER,       // SyncAll with no arguments
    LAYOUT_TRANSPOSE,       // Transpose between NCHW and NHWC
    MEASURED_COSTS,         // profile/costs.h was fitted to it
    ORDERED_VECTOR_CALLS,   // a vector call ends before the next starts
    REDUCE_FILLS_GAPS,      // a block or pair with no lane in the mask still gets a result
    REDUCE_INDEX_FIRST,     // ORDER_INDEX_VALUE
    REDUCE_ONLY_INDEX,      // ORDER_ONLY_INDEX
    REDUCE_ONLY_VALUE,      // ORDER_ONLY_VALUE
    REGION_PROPOSALS,       // sorts records of 8 elements, 16 at a time
    REGISTER_BASED,         // vector calls are CANN's loops over registers; simd/register_based.h has the arithmetic
    SATURATES,              // has no mode in which overflow wraps or gives inf and NaN
    SELECT_SCRATCH,         // Select's modes 1 and 2 take the top of UB
    SOFTWARE_BARRIER,       // SyncAll through flags in GM
    SPLIT_CUBE,             // two vector cores stand beside each Cube core; otherwise one core has both units
    STATIC_TENSORS,         // tensors that the kernel places itself, with no TPipe
    WHOLE_BLOCK_COPIES,     // has no DataCopyPad, so a tail needs the padding of GM
};

class Capabilities {
public:
    constexpr Capabilities(std::initializer_list<Capability> capabilities)
    {
        for (const Capability capability : capabilities) {
            has_[static_cast<size_t>(capability)] = true;
        }
    }
    constexpr bool Contains(Capability capability) const { return has_[static_cast<size_t>(capability)]; }

private:
    bool has_[64] = {};
};

struct Architecture {
    Arch id;
    const char *name;
    int coreVersion;  // __CCE_AICORE__
    int npuArch;      // __NPU_ARCH__
    uint32_t ubBytes;
    uint32_t reservedUbBytes;  // what CANN 9 does not tell tiling about
    uint32_t libraryWorkspaceMib;
    Capabilities capabilities;

    constexpr bool Has(Capability capability) const { return capabilities.Contains(capability); }
    constexpr uint32_t UsableUbBytes() const { return ubBytes - reservedUbBytes; }
};

// clang-format off
inline constexpr Architecture ATLAS_310P{Arch::ATLAS_310P, "310P", 200, 2002, 262144, 0, 2, {
    Capability::GATHER_REPEAT_LIMIT, Capability::SATURATES, Capability::SELECT_SCRATCH, Capability::SOFTWARE_BARRIER,
    Capability::STATIC_TENSORS, Capability::WHOLE_BLOCK_COPIES, Capability::BRCB_SCRATCH, Capability::BUFFER_POOLS,
    Capability::CAST_TO_INT4, Capability::LAYOUT_TRANSPOSE, Capability::REDUCE_INDEX_FIRST,
    Capability::REGION_PROPOSALS}};
inline constexpr Architecture ATLAS_310B{Arch::ATLAS_310B, "310B", 300, 3002, 253952, 0, 16, {
    Capability::COMPARE_HEEDS_MASK, Capability::GATHER_16_BIT_INDEX, Capability::ORDERED_VECTOR_CALLS,
    Capability::SATURATES, Capability::GATHER_MASK_BY_REPEAT, Capability::REDUCE_FILLS_GAPS,
    Capability::REDUCE_ONLY_VALUE}};
inline constexpr Architecture ATLAS_A2{Arch::ATLAS_A2, "A2 and A3", 220, 2201, 196608, 256, 16, {
    Capability::COMPARE_CLEARS_REST,
    Capability::SUM_IN_REGISTER, Capability::COMPARE_EQUAL_INT32, Capability::EMPTY_CALLS, Capability::GATHER_REPEAT_LIMIT,
    Capability::HARDWARE_BARRIER, Capability::MEASURED_COSTS, Capability::SELECT_SCRATCH, Capability::SOFTWARE_BARRIER,
    Capability::SPLIT_CUBE, Capability::STATIC_TENSORS, Capability::BUFFER_POOLS, Capability::CAST_FROM_INT4,
    Capability::CAST_TO_INT4, Capability::GATHER_MASK_BY_REPEAT, Capability::LAYOUT_TRANSPOSE,
    Capability::REDUCE_INDEX_FIRST, Capability::REDUCE_ONLY_INDEX, Capability::REDUCE_ONLY_VALUE,
    Capability::EMPTY_COPIES, Capability::CUBE_CALLS}};
inline constexpr Architecture ASCEND_950{Arch::ASCEND_950, "950", 310, 3510, 253952, 0, 16, {
    Capability::COMPARE_CLEARS_REST,
    Capability::REGISTER_BASED, Capability::BUFFER_POOLS, Capability::CAST_FROM_INT4, Capability::CAST_TO_INT4,
    Capability::COMPARE_HEEDS_MASK, Capability::EMPTY_COPIES, Capability::GATHER_16_BIT_INDEX,
    Capability::GATHER_MASK_BY_REPEAT, Capability::HARDWARE_BARRIER, Capability::LAYOUT_TRANSPOSE,
    Capability::ORDERED_VECTOR_CALLS, Capability::REDUCE_FILLS_GAPS, Capability::REDUCE_INDEX_FIRST,
    Capability::REDUCE_ONLY_INDEX, Capability::REDUCE_ONLY_VALUE, Capability::SOFTWARE_BARRIER, Capability::SPLIT_CUBE,
    Capability::STATIC_TENSORS}};
// clang-format on

inline constexpr const Architecture *ARCHITECTURES[] = {&ATLAS_310P, &ATLAS_310B, &ATLAS_A2, &ASCEND_950};

struct Chip {
    const char *name;
    const char *unit;  // what an OpDef's AddConfig names
    const Architecture &arch;
    uint32_t vectorCores;
    uint32_t l2Mib;
    uint32_t megahertz;
};

inline constexpr Chip CHIPS[] = {
    {"Ascend910B1", "ascend910b", ATLAS_A2, 48, 192, 1850},
    {"Ascend910B2", "ascend910b", ATLAS_A2, 48, 192, 1800},
    {"Ascend910B2C", "ascend910b", ATLAS_A2, 48, 192, 1800},
    {"Ascend910B3", "ascend910b", ATLAS_A2, 40, 192, 1800},
    {"Ascend910B4", "ascend910b", ATLAS_A2, 40, 96, 1500},
    {"Ascend910B4-1", "ascend910b", ATLAS_A2, 40, 168, 1500},
    {"Ascend910_9362", "ascend910_93", ATLAS_A2, 40, 168, 1500},
    {"Ascend910_9372", "ascend910_93", ATLAS_A2, 40, 192, 1800},
    {"Ascend910_9381", "ascend910_93", ATLAS_A2, 48, 192, 1800},
    {"Ascend910_9382", "ascend910_93", ATLAS_A2, 48, 192, 1800},
    {"Ascend910_9391", "ascend910_93", ATLAS_A2, 48, 192, 1850},
    {"Ascend910_9392", "ascend910_93", ATLAS_A2, 48, 192, 1850},
    {"Ascend310P1", "ascend310p", ATLAS_310P, 10, 16, 1060},
    {"Ascend310P3", "ascend310p", ATLAS_310P, 8, 16, 1060},
    {"Ascend310P5", "ascend310p", ATLAS_310P, 8, 16, 800},
    {"Ascend310P7", "ascend310p", ATLAS_310P, 8, 16, 550},
    {"Ascend310B1", "ascend310b", ATLAS_310B, 1, 4, 1224},
    {"Ascend310B2", "ascend310b", ATLAS_310B, 1, 4, 1224},
    {"Ascend310B3", "ascend310b", ATLAS_310B, 1, 4, 1224},
    {"Ascend310B4", "ascend310b", ATLAS_310B, 1, 4, 500},
    {"Ascend950PR_9589", "ascend950", ASCEND_950, 64, 128, 1650},
    {"Ascend950PR_9579", "ascend950", ASCEND_950, 56, 128, 1650},
    {"Ascend950DT_9582", "ascend950", ASCEND_950, 64, 128, 1650},
    {"Ascend950DT_9581", "ascend950", ASCEND_950, 64, 128, 1650},
    {"Ascend950DT_9572", "ascend950", ASCEND_950, 56, 128, 1650},
};
inline constexpr char DEFAULT_CHIP[] = "Ascend910B4";

// Takes any letter case, with or without "Ascend". Null when unknown.
const Chip *FindChip(const std::string &name);
}  // namespace op_sim

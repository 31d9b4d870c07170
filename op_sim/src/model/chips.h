// The facts about each chip, from the platform tables of CANN 8.1.RC1.
#pragma once

#include <string>

#include "op_sim/device.h"

namespace op_sim {
constexpr uint32_t BLOCK_BYTES = 32;
constexpr uint32_t REPEAT_BYTES = 256;
constexpr uint32_t MAX_UB_BYTES = 262144;

struct Architecture {
    Arch id;
    int coreVersion;  // __CCE_AICORE__
    int npuArch;      // __NPU_ARCH__
    uint32_t ubBytes;
    uint32_t reservedUbBytes;  // what CANN 9 does not tell tiling about
    uint32_t libraryWorkspaceMib;
    bool hasDataCopyPad;
    bool saturates;  // has no mode in which overflow wraps or gives inf and NaN

    constexpr uint32_t UsableUbBytes() const { return ubBytes - reservedUbBytes; }
};

inline constexpr Architecture ATLAS_A2{Arch::ATLAS_A2, 220, 2201, 196608, 256, 16, true, false};
inline constexpr Architecture ATLAS_310P{Arch::ATLAS_310P, 200, 2002, 262144, 0, 2, false, true};
inline constexpr Architecture ATLAS_310B{Arch::ATLAS_310B, 300, 3002, 253952, 0, 16, true, true};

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
};
inline constexpr char DEFAULT_CHIP[] = "Ascend910B4";

// Takes any letter case, with or without "Ascend". Null when unknown.
const Chip *FindChip(const std::string &name);
}  // namespace op_sim

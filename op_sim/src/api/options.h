#pragma once

#include <string>

#include "ge/compile.h"
#include "machine/launch.h"

namespace op_sim {
// Ascend910B4, or else the first chip that the OpDef has.
const Chip *DefaultChip();

struct Options {
    const Chip *chip = DefaultChip();
    bool checked = false;
    bool autoSync = true;
    bool replay = true;
    uint64_t observer = 0;
    Skew skew = Skew::NONE;
    LastStep lastStep = LastStep::TILE;
    bool probe = true;
    bool profile = false;
    uint64_t traceEvents = 0;
};

// Those that a session may set.
inline constexpr const char *OPTION_KEYS[] = {"soc", "checked", "auto_sync", "observer", "skew", "replay"};

// Both throw an Error.
void SetOption(Options &options, const std::string &key, const std::string &value);
Options ParseOptions(const char *text);
}  // namespace op_sim

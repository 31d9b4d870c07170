#include "api/options.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "ge/definition.h"
#include "model/error.h"
#include "model/text.h"

namespace op_sim {
namespace {
const Chip *ParseChip(const std::string &name)
{
    const Chip *found = FindChip(name);
    if (found != nullptr && !GetDefinition().Combinations(*found).empty()) {
        return found;
    }
    std::vector<std::string> known;
    for (const Chip &chip : CHIPS) {
        if (!GetDefinition().Combinations(chip).empty()) {
            known.emplace_back(chip.name);
        }
    }
    throw Error("options", Concat(found == nullptr ? "unknown chip '" : "the OpDef has no AddConfig for chip '", name,
                                  "'; choose one of ", Join(known, Text<std::string>)));
}

uint64_t ParseNumber(const std::string &key, const std::string &value, uint64_t max)
{
    uint64_t number = 0;
    const auto [end, status] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (status != std::errc() || end != value.data() + value.size() || number > max) {
        throw Error("options", Concat("op_sim.", key, " is '", value, "'; give a number from 0 to ", max));
    }
    return number;
}
}  // namespace

const Chip *DefaultChip()
{
    const auto hasKernel = [](const Chip &chip) { return !GetDefinition().Combinations(chip).empty(); };
    const Chip *preferred = FindChip(DEFAULT_CHIP);
    return hasKernel(*preferred) ? preferred : std::find_if(std::begin(CHIPS), std::end(CHIPS), hasKernel);
}

void SetOption(Options &options, const std::string &key, const std::string &value)
{
    if (key == "soc") {
        options.chip = ParseChip(value);
    } else if (key == "checked") {
        options.checked = ParseNumber(key, value, 1) != 0;
    } else if (key == "auto_sync") {
        options.autoSync = ParseNumber(key, value, 1) != 0;
    } else if (key == "replay") {
        options.replay = ParseNumber(key, value, 1) != 0;
    } else if (key == "observer") {
        options.observer = ParseNumber(key, value, UINT64_MAX);
    } else if (key == "skew") {
        options.skew = static_cast<Skew>(ParseNumber(key, value, static_cast<uint64_t>(Skew::MIXED)));
    } else if (key == "last_step") {
        options.lastStep = static_cast<LastStep>(ParseNumber(key, value, static_cast<uint64_t>(LastStep::TILE)));
    } else if (key == "probe") {
        options.probe = ParseNumber(key, value, 1) != 0;
    } else if (key == "profile") {
        options.profile = ParseNumber(key, value, 1) != 0;
    } else if (key == "trace") {
        options.traceEvents = ParseNumber(key, value, UINT32_MAX);
    } else {
        throw Error("options",
                    Concat("unknown option '", key, "'; the options are ", Join(OPTION_KEYS, Text<const char *>)));
    }
}

Options ParseOptions(const char *text)
{
    Options options;
    std::istringstream entries(text == nullptr ? "" : text);
    for (std::string entry; std::getline(entries, entry, ';');) {
        const size_t equals = entry.find('=');
        SetOption(options, entry.substr(0, equals), equals == std::string::npos ? "" : entry.substr(equals + 1));
    }
    return options;
}
}  // namespace op_sim

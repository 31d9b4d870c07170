#include "model/chips.h"

#include <strings.h>

namespace op_sim {
const Chip *FindChip(const std::string &name)
{
    for (const Chip &chip : CHIPS) {
        if (strcasecmp(chip.name, name.c_str()) == 0 || strcasecmp(chip.name, ("Ascend" + name).c_str()) == 0) {
            return &chip;
        }
    }
    return nullptr;
}
}  // namespace op_sim

#pragma once

#include "api/json.h"
#include "profile/profiler.h"

namespace op_sim {
Json ToJson(const Profile &profile, const Chip &chip);
}  // namespace op_sim

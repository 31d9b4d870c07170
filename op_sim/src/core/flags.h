// The event flags between a core's pipes. Calls run in program order here, so a wait finds its flag set or never.
#pragma once

#include "op_sim/device.h"

namespace op_sim {
class Core;

constexpr int32_t EVENT_IDS = 8;
constexpr int32_t PIPE_COUNT = 4;

const char *Name(Pipe pipe);

constexpr int32_t EventIndex(Event event)
{
    return static_cast<int32_t>(event.from) * PIPE_COUNT + static_cast<int32_t>(event.to);
}

class Flags {
public:
    explicit Flags(Core &core) : core_(core) {}

    int32_t Fetch(Event event, Site site) const;
    int32_t Reserve(Event event, Site site);
    void Release(Event event, int32_t id, Site site);
    void Set(Event event, int32_t id, Site site);
    void Wait(Event event, int32_t id, Site site);
    void ReportLeftovers() const;

private:
    Core &core_;
    uint8_t reserved_[PIPE_COUNT * PIPE_COUNT] = {};  // a bit for each id
    uint8_t set_[PIPE_COUNT * PIPE_COUNT] = {};
    Site setAt_[PIPE_COUNT * PIPE_COUNT][EVENT_IDS];
};
}  // namespace op_sim

// Gathers a core's sweeps in order, and makes one of neighbours that do the same to other bytes.
#pragma once

#include <optional>

#include "replay/recording.h"

namespace op_sim::replay {
class Sweeps {
public:
    explicit Sweeps(Recording &recording) : recording_(recording) {}

    // The sweep has one row. In its operands a slot's offset is just a number, which no other value has.
    void Add(Sweep sweep);
    void EndCore();

private:
    void EndRow();
    void Keep(Sweep sweep);

    Recording &recording_;
    std::optional<Sweep> row_;   // may yet grow longer
    std::optional<Sweep> rows_;  // may yet get more rows
    std::vector<Sweep> kept_;
    size_t stepCount_ = 0;
};
}  // namespace op_sim::replay

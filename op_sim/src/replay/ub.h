// A core's UB during a recording. Each byte is a constant, or a value that the inputs give.
#pragma once

#include <functional>

#include "machine/record.h"
#include "model/interval_map.h"
#include "replay/values.h"

namespace op_sim::replay {
// For shorter runs of bytes, a call for each takes longer than to gather them first.
constexpr uint64_t MIN_RUN_BYTES = 128;

using Pieces = std::vector<Piece>;

class Ub {
public:
    // `constants` has room for all of UB.
    Ub(Values &all, uint8_t *constants) : values(all), constants_(constants) {}

    uint8_t *Constants(uint64_t address) const { return constants_ + address; }
    // A constant piece has no node, and its address as the offset.
    Pieces Find(uint64_t address, uint64_t bytes) const;
    // Gives each constant piece a node, and joins neighbours that repeat one pattern.
    Pieces Read(Pieces pieces) const;
    Value InMemory(uint64_t address, uint64_t bytes) const { return values.InMemory(Read(Find(address, bytes))); }
    // With no node, the bytes are those in `Constants`.
    void Write(uint64_t address, const Piece &piece);
    void WriteAll(uint64_t address, const Pieces &pieces);

    Values &values;

private:
    uint8_t *const constants_;
    IntervalMap<Value> origins_;  // each value less its address, so that neighbours that carry on are equal
};

bool IsConstant(const Pieces &pieces);

void FollowArithmetic(const Instruction &instruction, Ub &ub);
// Reads the flow's source, and returns what writes its dst.
std::function<void()> FollowShuffle(const Flow &flow, Ub &ub);
}  // namespace op_sim::replay

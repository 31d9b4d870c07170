// Bytes that depend on the inputs, each known by the calls that make it. A call becomes a step only when something
// needs its result, and then together with the calls that lead to it.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "replay/sweeps.h"

namespace op_sim::replay {
struct Node;

// The bytes from `offset` on of an argument or of a call's result.
struct Value {
    std::shared_ptr<Node> node;
    int64_t offset = 0;

    Value operator+(uint64_t bytes) const { return {node, offset + static_cast<int64_t>(bytes)}; }
    bool operator==(const Value &other) const { return node == other.node && offset == other.offset; }
};

struct Piece {
    Value value;
    uint64_t bytes;
};

struct Source {
    Value value;
    uint32_t width = 0;  // of an element; 0 if the loop reads anywhere in it, and then it must lie in memory
};

struct Node {
    Loop loop = nullptr;
    uint64_t scalar = 0;
    uint32_t width = 1;
    uint64_t bytes = 0;
    Source sources[3] = {};      // the last is what dst holds, for a loop that reads it
    uint32_t depth = 0;          // of the longest chain of calls that leads here
    uint64_t computedBytes = 0;  // by the steps so far
    // Where the bytes lie in memory. From then on the node has no loop.
    Operand place{};
    std::shared_ptr<void> lease{};  // on its scratch, or else on a place among the waiting calls
};

class Values {
public:
    explicit Values(Recording &recording) : recording_(recording), sweeps_(recording) {}

    Value Argument(size_t index);
    Value Constant(const uint8_t *bytes, uint64_t count);
    Value Result(Node call);
    // The pattern lies in memory, and its length is a power of two, up to a unit.
    Value Repeated(const Value &pattern, uint64_t patternBytes, uint64_t bytes);
    // Lengthens a piece by the next, if both repeat one pattern in step.
    bool Join(Piece &piece, const Piece &next);
    // The same bytes, one after another in memory.
    Value InMemory(const std::vector<Piece> &pieces);

    void Store(size_t argument, uint64_t offset, const Piece &piece, bool streams);
    void EndCore() { sweeps_.EndCore(); }
    // Of playing the steps so far.
    uint64_t Cost() const { return cost_; }

private:
    struct Draft;

    static Value Placed(uint32_t area, int64_t offset);
    Value Scratch(uint64_t bytes);
    void Compute(const Value &result, const Piece &piece, bool streams = false);
    Operand Lower(const Value &value, uint32_t pace, Draft &draft);
    void Materialise(const std::shared_ptr<Node> &node);

    Recording &recording_;
    Sweeps sweeps_;
    std::map<size_t, Value> arguments_;
    std::unordered_map<std::string, int64_t> constants_;
    std::map<uint64_t, std::vector<int64_t>> idleScratch_;  // by size
    // Each call that has no place in memory yet shares this, which so counts them.
    const std::shared_ptr<void> waiting_ = std::make_shared<bool>();
    uint64_t cost_ = 0;
};
}  // namespace op_sim::replay

#include "replay/values.h"

#include <algorithm>
#include <utility>

#include "model/round_up.h"
#include "simd/streaming.h"

namespace op_sim::replay {
namespace {
// A sum over many tiles would otherwise be one sweep that reads them all side by side.
constexpr uint32_t MAX_DEPTH = 48;
constexpr uint32_t MAX_PACE = 8 * UNIT_BYTES;

void Copy(void *dst, const void *source, const void *, uint64_t, size_t bytes)
{
    std::memcpy(dst, source, bytes);
}

// Its dst is a slot, which has room to round `bytes` up to a unit.
void Repeat(void *dst, const void *pattern, const void *, uint64_t patternBytes, size_t bytes)
{
    constexpr uint64_t part = 32;
    const auto *from = static_cast<const uint8_t *>(pattern);
    uint8_t widened[part];
    if (patternBytes < part) {
        for (uint64_t i = 0; i < part; ++i) {
            widened[i] = from[i & (patternBytes - 1)];
        }
        from = widened;
    }
    for (uint64_t done = 0; done < bytes; done += part) {
        std::memcpy(static_cast<uint8_t *>(dst) + done, from + (done & (patternBytes - 1)), part);
    }
}
}  // namespace

// A sweep while its steps are gathered.
struct Values::Draft {
    Operand NewSlot(uint32_t pace) { return {SLOTS, pace, slots++}; }

    Sweep sweep;
    // Its keys keep the scratch that the sweep reads from being lent again.
    std::map<std::tuple<std::shared_ptr<Node>, int64_t, uint32_t>, Operand> lowered{};
    int64_t slots = 0;
};

Value Values::Placed(uint32_t area, int64_t offset)
{
    Value value{std::make_shared<Node>()};
    value.node->place = {area, 0, offset};
    return value;
}

Value Values::Argument(size_t index)
{
    Value &value = arguments_[index];
    return value.node ? value : value = Placed(static_cast<uint32_t>(FIRST_ARGUMENT + index), 0);
}

Value Values::Constant(const uint8_t *bytes, uint64_t count)
{
    constexpr uint64_t period = 32;
    if (count > period && std::memcmp(bytes, bytes + period, count - period) == 0) {
        return Repeated(Constant(bytes, period), period, count);
    }
    std::string &pool = recording_.constants;
    const auto [entry, added] = constants_.try_emplace(std::string(bytes, bytes + count), pool.size());
    if (added) {
        pool += entry->first;
        pool.resize(RoundUp(pool.size(), CACHE_LINE_BYTES));
    }
    Require(pool.size() <= MAX_AREA_BYTES);
    return Placed(CONSTANTS, entry->second);
}

Value Values::Result(Node call)
{
    for (const Source &source : call.sources) {
        if (const std::shared_ptr<Node> &node = source.value.node) {
            if (node->depth >= MAX_DEPTH) {
                Materialise(node);
            }
            call.depth = std::max(call.depth, node->depth + 1);
        }
    }
    // A pairwise sum is never deep, but keeps every call until its end.
    Require(static_cast<size_t>(waiting_.use_count()) <= MAX_STEPS);
    call.lease = waiting_;
    return {std::make_shared<Node>(std::move(call))};
}

Value Values::Repeated(const Value &pattern, uint64_t patternBytes, uint64_t bytes)
{
    return Result({Repeat, patternBytes, 1, bytes, {{pattern}}});
}

bool Values::Join(Piece &piece, const Piece &next)
{
    const Node &first = *piece.value.node;
    const Node &second = *next.value.node;
    if (first.loop != Repeat || second.loop != Repeat || first.scalar != second.scalar ||
        !(first.sources[0].value == second.sources[0].value)) {
        return false;
    }
    const uint64_t phase = static_cast<uint64_t>(piece.value.offset) % first.scalar;
    if ((phase + piece.bytes) % first.scalar != static_cast<uint64_t>(next.value.offset) % first.scalar) {
        return false;
    }
    piece.bytes += next.bytes;
    piece.value = Repeated(first.sources[0].value, first.scalar, phase + piece.bytes) + phase;
    return true;
}

Value Values::Scratch(uint64_t bytes)
{
    uint64_t size = CACHE_LINE_BYTES;
    while (size < bytes) {
        size *= 2;
    }
    std::vector<int64_t> &idle = idleScratch_[size];
    if (idle.empty()) {
        idle.push_back(static_cast<int64_t>(std::exchange(recording_.scratchBytes, recording_.scratchBytes + size)));
    }
    Require(recording_.scratchBytes <= MAX_AREA_BYTES);
    const int64_t offset = idle.back();
    idle.pop_back();
    const Value value = Placed(SCRATCH, offset);
    value.node->lease = {nullptr, [&idle, offset](void *) { idle.push_back(offset); }};
    return value;
}

void Values::Materialise(const std::shared_ptr<Node> &node)
{
    if (node->loop != nullptr) {
        const Value scratch = Scratch(node->bytes);
        node->computedBytes = 0;
        Compute(scratch, {{node}, node->bytes});
        *node = *scratch.node;
    }
}

Value Values::InMemory(const std::vector<Piece> &pieces)
{
    if (pieces.size() == 1) {
        Materialise(pieces[0].value.node);
        return pieces[0].value;
    }
    uint64_t bytes = 0;
    for (const Piece &piece : pieces) {
        bytes += piece.bytes;
    }
    const Value scratch = Scratch(bytes);
    bytes = 0;
    for (const Piece &piece : pieces) {
        Compute(scratch + std::exchange(bytes, bytes + piece.bytes), piece);
    }
    return scratch;
}

void Values::Store(size_t argument, uint64_t offset, const Piece &piece, bool streams)
{
    Compute(Argument(argument) + offset, piece, streams);
}

void Values::Compute(const Value &result, const Piece &piece, bool streams)
{
    Draft draft{{piece.bytes, 1, 0, streams, {}, {}}};
    const Operand made = Lower(piece.value, UNIT_BYTES, draft);
    const Operand dst = Lower(result, UNIT_BYTES, draft);
    std::vector<Step> &steps = draft.sweep.steps;
    // The last step writes straight to the result, unless it reads its dst.
    if (steps.empty() || piece.value.node->sources[2].value.node) {
        steps.push_back({Copy, 0, UNIT_BYTES, {dst, made}});
    } else {
        steps.back().operands[0] = dst;
    }
    for (const Step &step : steps) {
        cost_ += LOOP_COST + piece.bytes * step.operands[0].pace / UNIT_BYTES;
    }
    sweeps_.Add(std::move(draft.sweep));
}

// Adds the steps that make a value, and says where it will be.
Operand Values::Lower(const Value &value, uint32_t pace, Draft &draft)
{
    const auto key = std::make_tuple(value.node, value.offset, pace);
    if (const auto found = draft.lowered.find(key); found != draft.lowered.end()) {
        return found->second;
    }
    Node &node = *value.node;
    const uint64_t bytes = draft.sweep.bytes * pace / UNIT_BYTES;
    const auto offset = static_cast<uint64_t>(value.offset);
    const bool repeats = node.loop == Repeat;
    // Every block must hold whole elements or patterns, and what is needed twice is computed once.
    const bool fits = repeats ? offset % node.scalar == 0 && pace * (MIN_BLOCK_BYTES / UNIT_BYTES) % node.scalar == 0
                              : (offset | bytes | pace) % node.width == 0 && node.computedBytes + bytes <= node.bytes;
    if (!fits || pace > MAX_PACE) {
        Materialise(value.node);
    }
    if (node.loop == nullptr) {
        return draft.lowered[key] = {node.place.area, pace, node.place.offset + value.offset};
    }
    node.computedBytes += bytes;
    const uint32_t elements = pace / node.width;
    Operand sources[3];
    for (size_t i = 0; i < std::size(sources); ++i) {
        if (const Source &source = node.sources[i]; source.value.node) {
            sources[i] = Lower(source.value + offset / node.width * source.width, elements * source.width, draft);
        }
    }
    for (const Step &fill : draft.sweep.fills) {
        if (repeats && fill.scalar == node.scalar && fill.elements == elements &&
            fill.operands[1].area == sources[0].area && fill.operands[1].offset == sources[0].offset) {
            return draft.lowered[key] = fill.operands[0];
        }
    }
    const Operand dst = draft.NewSlot(pace);
    std::vector<Step> &steps = repeats ? draft.sweep.fills : draft.sweep.steps;
    if (node.sources[2].value.node) {
        steps.push_back({Copy, 0, pace, {dst, sources[2]}});
    }
    steps.push_back({node.loop, node.scalar, elements, {dst, sources[0], sources[1]}});
    return draft.lowered[key] = dst;
}
}  // namespace op_sim::replay

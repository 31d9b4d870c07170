// Follows a call that works element by element.
#include <algorithm>

#include "replay/ub.h"

namespace op_sim::replay {
namespace {
// Shorter results are joined before the next call, or every later call would be cut up as they are.
constexpr uint64_t MIN_RESULT_BYTES = 1024;

// Flows of one call that carry on from each other. A source may be the same few bytes in each.
struct Stretch {
    explicit Stretch(const Flow &first) : flow(first) {}

    bool Absorb(const Flow &next)
    {
        const bool isSecond = flow.dst.count == part;
        const bool mayRepeat = next.dst.count == part && flow.dst.count % part == 0 && (part & (part - 1)) == 0;
        bool repeated[3] = {};
        for (uint32_t i = 0; i < flow.sourceCount; ++i) {
            const Range &source = flow.sources[i];
            repeated[i] = next.sources[i].address == source.address;
            const bool follows =
                repeated[i] ? mayRepeat && source.Bytes() <= UNIT_BYTES : next.sources[i].address == source.End();
            if (!follows || (!isSecond && repeated[i] != repeats[i]) || next.sources[i].Overlaps(flow.dst)) {
                return false;
            }
        }
        if (next.dst.address != flow.dst.End()) {
            return false;
        }
        flow.dst.count += next.dst.count;
        for (uint32_t i = 0; i < flow.sourceCount; ++i) {
            repeats[i] = repeated[i];
            flow.sources[i].count += repeats[i] ? 0 : next.dst.count;
        }
        return true;
    }

    Flow flow;
    uint64_t part = flow.dst.count;
    bool repeats[3] = {};
};

bool IsTooFine(const Pieces &pieces, const Range &source)
{
    const auto cutsElement = [&](const Piece &piece) { return piece.bytes % source.ElementBytes() != 0; };
    const auto isComputed = [](const Piece &piece) { return piece.value.node->loop != nullptr; };
    const uint64_t least = std::any_of(pieces.begin(), pieces.end(), isComputed) ? MIN_RESULT_BYTES : MIN_RUN_BYTES;
    return (pieces.size() > 2 && source.Bytes() / pieces.size() < least) ||
           std::any_of(pieces.begin(), pieces.end(), cutsElement);
}

void Compute(const Effect &effect, const Stretch &stretch, Ub &ub)
{
    const Flow &flow = stretch.flow;
    const uint32_t width = flow.dst.ElementBytes();
    Pieces sources[3];
    for (uint32_t i = 0; i < flow.sourceCount; ++i) {
        sources[i] = ub.Find(flow.sources[i].address, flow.sources[i].Bytes());
    }
    if (std::all_of(sources, std::end(sources), IsConstant)) {
        for (uint64_t done = 0; done < flow.dst.count; done += stretch.part) {
            const auto at = [&](uint32_t i) {
                return ub.Constants(flow.sources[i].Part(stretch.repeats[i] ? 0 : done, 0).address);
            };
            effect.loop(ub.Constants(flow.dst.address + done * width), at(0), at(1), effect.scalar,
                        std::min(stretch.part, flow.dst.count - done));
        }
        return ub.Write(flow.dst.address, {{}, flow.dst.Bytes()});
    }
    if (effect.copies && !stretch.repeats[0]) {
        return ub.WriteAll(flow.dst.address, ub.Read(sources[0]));
    }
    for (uint32_t i = 0; i < flow.sourceCount; ++i) {
        const Range &source = flow.sources[i];
        const uint64_t bytes = flow.dst.count * source.ElementBytes();
        sources[i] = ub.Read(sources[i]);
        if (stretch.repeats[i]) {
            sources[i] = {{ub.values.Repeated(ub.values.InMemory(sources[i]), source.Bytes(), bytes), bytes}};
        } else if (IsTooFine(sources[i], source)) {
            sources[i] = {{ub.values.InMemory(sources[i]), bytes}};
        }
        std::reverse(sources[i].begin(), sources[i].end());
    }
    // The call is cut wherever a source is.
    for (uint64_t done = 0; done < flow.dst.count;) {
        uint64_t count = flow.dst.count - done;
        for (uint32_t i = 0; i < flow.sourceCount; ++i) {
            count = std::min(count, sources[i].back().bytes / flow.sources[i].ElementBytes());
        }
        Node call{effect.loop, effect.scalar, width, count * width};
        for (uint32_t i = 0; i < flow.sourceCount; ++i) {
            Piece &piece = sources[i].back();
            const uint32_t sourceWidth = flow.sources[i].ElementBytes();
            call.sources[effect.readsDst && i + 1 == flow.sourceCount ? 2 : i] = {piece.value, sourceWidth};
            piece = {piece.value + count * sourceWidth, piece.bytes - count * sourceWidth};
            if (piece.bytes == 0) {
                sources[i].pop_back();
            }
        }
        ub.Write(flow.dst.address + done * width, {ub.values.Result(std::move(call)), count * width});
        done += count;
    }
}
}  // namespace

void FollowArithmetic(const Instruction &instruction, Ub &ub)
{
    Stretch stretch(*instruction.flows);
    for (const Flow *flow = instruction.begin() + 1; flow != instruction.end(); ++flow) {
        // Other flows only tell the checker that a result is known.
        if (flow->sourceCount == stretch.flow.sourceCount && !stretch.Absorb(*flow)) {
            Compute(instruction.effect, stretch, ub);
            stretch = Stretch(*flow);
        }
    }
    Compute(instruction.effect, stretch, ub);
}
}  // namespace op_sim::replay

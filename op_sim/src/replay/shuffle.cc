// Follows a call that moves elements within UB.
#include <algorithm>

#include "replay/ub.h"

namespace op_sim::replay {
namespace {
// Elements of dst that come from consecutive ones of the source, or from the same few over and over.
struct Run {
    uint64_t first;
    uint64_t count;
    uint64_t period;
};

Run RunFrom(const Flow &flow, uint64_t first)
{
    const uint32_t width = flow.dst.ElementBytes();
    uint64_t end = first + 1;
    while (end < flow.dst.count && flow.offsets[end] == flow.offsets[end - 1] + width) {
        ++end;
    }
    const uint64_t period = end - first;
    const bool mayRepeat = period * width <= UNIT_BYTES && (period & (period - 1)) == 0;
    while (mayRepeat && end < flow.dst.count && flow.offsets[end] == flow.offsets[end - period]) {
        ++end;
    }
    return {first, end - first, period};
}

// A shuffle as runs. Empty if those are too short.
Pieces Runs(const Flow &flow, Ub &ub)
{
    std::vector<Run> runs;
    for (uint64_t done = 0; done < flow.dst.count; done += runs.back().count) {
        runs.push_back(RunFrom(flow, done));
    }
    Pieces pieces;
    if (runs.size() > 2 + flow.dst.Bytes() / MIN_RUN_BYTES) {
        return pieces;
    }
    for (const Run &run : runs) {
        const uint64_t address = flow.sources[0].address + flow.offsets[run.first];
        const uint64_t bytes = run.count * flow.dst.ElementBytes();
        const uint64_t period = run.period * flow.dst.ElementBytes();
        const Pieces found = period == bytes
                                 ? ub.Read(ub.Find(address, bytes))
                                 : Pieces{{ub.values.Repeated(ub.InMemory(address, period), period, bytes), bytes}};
        pieces.insert(pieces.end(), found.begin(), found.end());
    }
    return pieces;
}
}  // namespace

std::function<void()> FollowShuffle(const Flow &flow, Ub &ub)
{
    const Range dst = flow.dst;
    const Range &source = flow.sources[0];
    const uint32_t width = dst.ElementBytes();
    if (IsConstant(ub.Find(source.address, source.Bytes()))) {
        std::vector<uint8_t> bytes(dst.Bytes());
        GatherLoop(width)(bytes.data(), ub.Constants(source.address), flow.offsets, 0, dst.count);
        return [&ub, dst, bytes] {
            std::copy(bytes.begin(), bytes.end(), ub.Constants(dst.address));
            ub.Write(dst.address, {{}, dst.Bytes()});
        };
    }
    Pieces pieces = Runs(flow, ub);
    if (pieces.empty()) {
        const Value offsets =
            ub.values.Constant(reinterpret_cast<const uint8_t *>(flow.offsets), dst.count * sizeof(uint32_t));
        const Value table = ub.InMemory(source.address, source.Bytes());
        ub.Write(source.address, {table, source.Bytes()});  // for the next Gather
        pieces = {{ub.values.Result({GatherLoop(width), 0, width, dst.Bytes(), {{table}, {offsets, sizeof(uint32_t)}}}),
                   dst.Bytes()}};
    }
    return [&ub, dst, pieces] { ub.WriteAll(dst.address, pieces); };
}
}  // namespace op_sim::replay

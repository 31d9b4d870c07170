// Follows a call that moves elements within UB.
#include <algorithm>
#include <utility>

#include "replay/ub.h"

namespace op_sim::replay {
namespace {
// A shuffle as runs of consecutive elements or of one element. Empty if those are too short.
Pieces Runs(const Flow &flow, Ub &ub)
{
    const uint32_t width = flow.dst.ElementBytes();
    const uint32_t *offsets = flow.offsets;
    std::vector<uint64_t> starts;
    for (uint64_t i = 0; i < flow.dst.count;) {
        starts.push_back(i++);
        const uint32_t step = i < flow.dst.count && offsets[i] == offsets[i - 1] ? 0 : width;
        while (i < flow.dst.count && offsets[i] == offsets[i - 1] + step) {
            ++i;
        }
    }
    Pieces pieces;
    if (starts.size() > 2 + flow.dst.Bytes() / MIN_RUN_BYTES) {
        return pieces;
    }
    starts.push_back(flow.dst.count);
    for (size_t run = 0; run + 1 < starts.size(); ++run) {
        const uint64_t address = flow.sources[0].address + offsets[starts[run]];
        const uint64_t bytes = (starts[run + 1] - starts[run]) * width;
        if (bytes > width && offsets[starts[run]] == offsets[starts[run] + 1]) {
            pieces.push_back({ub.values.Repeated(ub.InMemory(address, width), width, bytes), bytes});
        } else {
            const Pieces found = ub.Read(ub.Find(address, bytes));
            pieces.insert(pieces.end(), found.begin(), found.end());
        }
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
    return [&ub, dst, pieces] {
        uint64_t address = dst.address;
        for (const Piece &piece : pieces) {
            ub.Write(std::exchange(address, address + piece.bytes), piece);
        }
    };
}
}  // namespace op_sim::replay

#include "isa/elementwise.h"

namespace op_sim {
Lanes Elementwise::LanesOf(const Repeats &repeats) const
{
    const uint32_t bytes = Info(sourceType).bytes;
    const bool hasDoubles = sourceType == Dtype::FLOAT64 || dstType == Dtype::FLOAT64;
    if (call_.op == Op::Cast ? hasDoubles : bytes == 1 || bytes == 8) {
        RefuseUnsupported(core.chip, Concat(row.name, " with a mask for ", Describe(sourceType, dstType)), "a count",
                          site);
    }
    return {*this, repeats.mask, repeats.times, Width()};
}

std::vector<Run> Elementwise::CutRuns(const Repeats &repeats, const Lanes &lanes) const
{
    uint32_t step = Width();
    for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
        step = repeats.blockStrides[i] == 1 ? step : std::min(step, BLOCK_BYTES / bytes_[i]);
    }
    std::vector<Run> runs;
    runs.reserve(lanes.Repeats());
    for (uint32_t repeat = 0; repeat < lanes.Repeats(); ++repeat) {
        lanes.ForEach(repeat, step, [&](uint32_t lane, uint32_t count) {
            Run &run = runs.emplace_back(Run{count, {}, repeat, lane});
            for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
                run.addresses[i] =
                    Address(i) + LaneOffset(repeat, repeats.repeatStrides[i], lane, repeats.blockStrides[i], bytes_[i]);
            }
        });
    }
    return runs;
}

std::vector<Run> Elementwise::CheckedRuns(const Repeats &repeats, const Lanes &lanes) const
{
    const std::vector<Run> runs = CutRuns(repeats, lanes);
    const auto leavesFirstBlock = [&](const Run &run) { return (run.lane + run.count) * bytes_[0] > BLOCK_BYTES; };
    if (repeats.blockStrides[0] == 0 && std::any_of(runs.begin(), runs.end(), leavesFirstBlock)) {
        Refuse(code::BAD_ARGUMENT, " has a dstBlkStride of 0, so the blocks of a repeat land on each other; use 1");
    }
    for (const Run &run : runs) {
        for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
            CheckExtent(i, RangeOf(run, i).End() - Address(i));
        }
    }
    // The hardware allows one dependence between repeats: summing half, float or int32 into src1.
    CheckOverlaps(runs, call_.sourceCount == 2 && call_.op != Op::Div &&
                            (bytes_[0] == 4 || dstType == Dtype::FLOAT16) && Address(0) == Address(2) &&
                            (repeats.repeatStrides[0] == 0 || repeats.repeatStrides[2] == 0));
    return runs;
}

void Elementwise::CheckOverlaps(const std::vector<Run> &runs, bool accumulates) const
{
    uint64_t ends[3] = {};
    for (const Run &run : runs) {
        for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
            ends[i] = std::max(ends[i], RangeOf(run, i).End());
        }
    }
    const uint64_t firstBlock = Address(0) / BLOCK_BYTES;
    std::vector<uint32_t> writtenBy;  // for each block of dst, the first repeat to write it
    for (uint32_t i = 1; i <= call_.sourceCount - (accumulates ? 1 : 0); ++i) {
        if (Address(0) >= ends[i] || Address(i) >= ends[0]) {
            continue;
        }
        if (writtenBy.empty()) {
            writtenBy.assign((ends[0] + BLOCK_BYTES - 1) / BLOCK_BYTES - firstBlock, UINT32_MAX);
            for (const Run &run : runs) {
                for (uint64_t block = run.addresses[0] / BLOCK_BYTES; block * BLOCK_BYTES < RangeOf(run, 0).End();
                     ++block) {
                    writtenBy[block - firstBlock] = std::min(writtenBy[block - firstBlock], run.repeat);
                }
            }
        }
        for (const Run &run : runs) {
            const bool inPlace = Address(0) == Address(i) && bytes_[0] <= bytes_[i] &&
                                 (bytes_[0] < bytes_[i] || run.addresses[0] == run.addresses[i]);
            const uint64_t end = std::min(ends[0], RangeOf(run, i).End());
            for (uint64_t block = std::max(firstBlock, run.addresses[i] / BLOCK_BYTES); block * BLOCK_BYTES < end;
                 ++block) {
                const uint32_t writer = writtenBy[block - firstBlock];
                if (writer < run.repeat || (writer == run.repeat && !inPlace)) {
                    RefuseOverlap(
                        {Space::UB, call_.dst.view->buffer, Address(0), RangeOf(run, 0).End() - Address(0), 8});
                }
            }
        }
    }
}

void Elementwise::CheckScalar() const
{
    if (Has(Capability::REGISTER_BASED)) {
        if (WithWideType(dstType,
                         [&](auto type) { return std::signbit(Widened(FromBits<decltype(type)>(call_.scalar))); })) {
            Refuse(code::BAD_ARGUMENT, " takes no negative shift");
        }
    } else if (call_.scalar > bytes_[0] * 8) {
        Refuse(code::BAD_ARGUMENT, Concat(" takes a shift of 0 to ", bytes_[0] * 8));
    }
}

void Elementwise::ReportRuns(const Run *runs, size_t runCount, uint32_t repeats) const
{
    std::vector<Flow> flows;
    flows.reserve(runCount);
    for (const Run *run = runs; run != runs + runCount; ++run) {
        Flow &flow =
            flows.emplace_back(row.kind == Kind::BITWISE ? Dependence::BITS : Dependence::LANES, RangeOf(*run, 0));
        for (uint32_t i = 1; i <= call_.sourceCount; ++i) {
            flow.sources[flow.sourceCount++] = RangeOf(*run, i);
        }
        if (row.ReadsDst()) {
            flow.sources[flow.sourceCount++] = flow.dst;
        }
        // An integer less itself is 0, whatever it held. A float may have held NaN.
        if (call_.op == Op::Sub && run->addresses[1] == run->addresses[2] &&
            (dstType == Dtype::INT16 || dstType == Dtype::INT32)) {
            flows.emplace_back(Dependence::LANES, RangeOf(*run, 0));
        }
    }
    Report(flows, repeats == 0 ? RepeatsFor(runs->count) : repeats,
           {loop, call_.scalar, row.ReadsDst(), call_.op == Op::DataCopy});
}

void Elementwise::ComputeInPlace(const Run &run) const
{
    const auto source = [&](uint32_t i) {
        return i <= call_.sourceCount ? core.ub.Read(run.addresses[i], run.count * bytes_[i]) : nullptr;
    };
    const uint8_t *first = source(1);
    const uint8_t *second = source(2);
    loop(core.ub.Modify(run.addresses[0], run.count * bytes_[0]), first, second, call_.scalar, run.count);
    ApplySkew(RangeOf(run, 0));
}

[[gnu::always_inline]] inline void Elementwise::Compute(const Run *runs, size_t runCount, uint32_t repeats) const
{
    if (row.kind == Kind::SHIFTING) {
        CheckScalar();
    }
    if (IsWatched()) {
        ReportRuns(runs, runCount, repeats);
    }
    for (const Run *run = runs; run != runs + runCount && HasData(); ++run) {
        if (row.ReadsDst() || core.launch.skew != Skew::NONE || loop == nullptr) {
            loop == nullptr ? Dequantise(*run) : ComputeInPlace(*run);
            continue;
        }
        core.ub.Compute({loop,
                         run->count,
                         call_.scalar,
                         run->addresses[0],
                         call_.sourceCount,
                         {run->addresses[1], run->addresses[2]},
                         {bytes_[0], bytes_[1], bytes_[2]}});
    }
}

void Elementwise::Execute(const std::vector<Run> &runs, uint32_t repeats) const
{
    if (!runs.empty()) {
        Compute(runs.data(), runs.size(), repeats);
    }
}

// In that layout each repeat is one pass of the loop, and no repeat depends on another: dst is dense within a repeat,
// and a source is dst itself, or lies apart from it and is dense or one block over and over.
bool Elementwise::TryWholeRepeats(const Repeats &repeats, const Lanes &lanes) const
{
    const uint64_t count = lanes.Leading();
    if (IsWatched() || !HasData() || core.launch.skew != Skew::NONE || loop == nullptr || row.kind == Kind::SHIFTING ||
        count == 0 || lanes.Repeats() == 0 || repeats.blockStrides[0] != 1) {
        return false;
    }
    uint64_t pitches[3] = {};
    uint64_t extents[3] = {};
    for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
        const bool dense = repeats.blockStrides[i] == 1;
        pitches[i] = uint64_t{repeats.repeatStrides[i]} * BLOCK_BYTES;
        extents[i] = (lanes.Repeats() - 1) * pitches[i] +
                     std::min<uint64_t>(count * bytes_[i], dense ? REPEAT_BYTES : BLOCK_BYTES);
        const bool isDst = Address(i) == Address(0) && dense && pitches[i] == pitches[0] && bytes_[i] == bytes_[0] &&
                           pitches[0] >= count * bytes_[0];
        const bool apart = Address(i) >= Address(0) + extents[0] || Address(0) >= Address(i) + extents[i];
        if (repeats.blockStrides[i] > 1 || !(isDst || apart)) {
            return false;
        }
    }
    for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
        CheckExtent(i, extents[i]);
    }
    uint8_t *dst = core.ub.Modify(Address(0), extents[0]);
    const uint8_t *starts[3] = {};
    for (uint32_t i = 1; i <= call_.sourceCount; ++i) {
        starts[i] = core.ub.Read(Address(i), extents[i]);
    }
    // A batch is spread before any of it is read, since a wide load waits long for narrow stores just before it.
    constexpr uint64_t batch = 16;
    alignas(64) uint8_t spread[2][batch][REPEAT_BYTES];
    for (uint64_t first = 0; first < lanes.Repeats(); first += batch) {
        const uint64_t times = std::min(batch, lanes.Repeats() - first);
        const uint8_t *sources[2] = {};
        uint64_t steps[2] = {};
        for (uint32_t i = 1; i <= call_.sourceCount; ++i) {
            const uint8_t *start = starts[i] + first * pitches[i];
            const bool dense = repeats.blockStrides[i] == 1 || count * bytes_[i] <= BLOCK_BYTES;
            for (uint64_t repeat = 0; repeat < times && !dense; ++repeat) {
                for (uint32_t at = 0; at < REPEAT_BYTES; at += BLOCK_BYTES) {
                    std::memcpy(spread[i - 1][repeat] + at, start + repeat * pitches[i], BLOCK_BYTES);
                }
            }
            sources[i - 1] = dense ? start : spread[i - 1][0];
            steps[i - 1] = dense ? pitches[i] : REPEAT_BYTES;
        }
        for (uint64_t repeat = 0; repeat < times; ++repeat) {
            loop(dst + (first + repeat) * pitches[0], sources[0] + repeat * steps[0], sources[1] + repeat * steps[1],
                 call_.scalar, count);
        }
    }
    return true;
}

[[gnu::always_inline]] inline void Elementwise::RunCount(int64_t count) const
{
    if (!IsEmpty(count)) {
        const Run run = CheckedRun(static_cast<uint64_t>(count));
        Compute(&run, 1, 0);
    }
}

namespace device {
void RunVector(const VectorCall &call, int64_t count)
{
    Elementwise(call).RunCount(count);
}

void RunVector(const VectorCall &call, const Repeats &repeats)
{
    const Elementwise instruction(call);
    const Lanes lanes = instruction.LanesOf(repeats);
    if (!instruction.TryWholeRepeats(repeats, lanes)) {
        instruction.Execute(instruction.CheckedRuns(repeats, lanes), lanes.Repeats());
    }
}
}  // namespace device
}  // namespace op_sim

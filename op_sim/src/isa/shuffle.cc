// Plain copies within UB, the count form of Gather, and ramps.
#include "isa/elementwise.h"

namespace op_sim::device {
void CopyUbElements(const VectorCall &call, uint64_t bytes)
{
    const Elementwise copy(call);
    RunVector(call, static_cast<int64_t>(copy.RoundDown(*call.dst.view, bytes, BLOCK_BYTES)));
}

void CopyUbBlocks(const VectorCall &call, uint32_t bursts, uint32_t blocks, uint32_t sourceGap, uint32_t dstGap)
{
    const Elementwise copy(call);
    if (copy.IsEmpty(int64_t{bursts} * blocks, "length")) {
        return;
    }
    CheckFits("blockCount", bursts, MAX_BURSTS, call.site);
    const uint64_t bytes = blocks * BLOCK_BYTES;
    const uint64_t dstPitch = bytes + dstGap * BLOCK_BYTES;
    const uint64_t sourcePitch = bytes + sourceGap * BLOCK_BYTES;
    copy.CheckExtent(0, (bursts - 1) * dstPitch + bytes);
    copy.CheckExtent(1, (bursts - 1) * sourcePitch + bytes);
    std::vector<Run> runs;
    for (uint32_t burst = 0; burst < bursts; ++burst) {
        runs.push_back({bytes, {copy.Address(0) + burst * dstPitch, copy.Address(1) + burst * sourcePitch}, burst});
    }
    copy.CheckOverlaps(runs, false);
    copy.Execute(runs, bursts * static_cast<uint32_t>(copy.RepeatsFor(bytes)));
}

void RunGather(const VectorCall &vector, uint32_t base, uint32_t count)
{
    const Call call(vector);
    if (call.IsEmpty(count)) {
        return;
    }
    const uint32_t width = Info(call.dstType).bytes;
    if (call.Has(Capability::GATHER_REPEAT_LIMIT)) {
        CheckFits("Gather's repeat count", count / (REPEAT_BYTES / width), MAX_REPEATS, call.site);
    }
    const Range dst = call.Use(vector.dst, count);
    Range source = call.Use(vector.sources[0], 1);
    const Range offsets = call.Use(vector.sources[1], count);
    const uint8_t *values = call.HasData() ? call.core.ub.Read(offsets.address, offsets.Bytes()) : nullptr;
    if (values != nullptr) {
        const OffsetSummary summary = Loops().summarise(values, count);
        if ((summary.bits | base) % width != 0) {
            call.Refuse(code::MISALIGNED, Concat("'s offsets count bytes and must be multiples of ", width));
        }
        source = call.Use(vector.sources[0], (uint64_t{base} + summary.max) / width + 1);
        if (call.Has(Capability::GATHER_16_BIT_INDEX) && width < 4) {
            CheckFits("Gather's element index", summary.max / width, UINT16_MAX, call.site);
        }
        call.RequireApart(dst, source);
        call.RequireApart(dst, offsets);
        source = source.Part(base / width, source.count - base / width);
    }
    if (call.IsWatched()) {
        Flow flow(Dependence::SHUFFLED, dst, {source, offsets});
        flow.offsets = reinterpret_cast<const uint32_t *>(values);
        call.Report({flow}, static_cast<double>(count) * width / REPEAT_BYTES, Effect::Moving());
    }
    if (values != nullptr) {
        call.core.ub.Compute(
            {call.loop, count, 0, dst.address, 2, {source.address, offsets.address}, {width, 0, 4}, source.Bytes()});
    }
}

// Each block is the one before it plus the block's length, and each repeat likewise, so float16 rounds at every step.
static void Ramp(const Elementwise &ramp, const VectorCall &vector, const Repeats &repeats, const Lanes &lanes)
{
    const std::vector<Run> runs = ramp.CheckedRuns(repeats, lanes);
    std::vector<Flow> flows;
    for (const Run &run : runs) {
        flows.emplace_back(Dependence::LANES, ramp.RangeOf(run, 0));
    }
    ramp.Report(flows, lanes.Repeats());
    WithWideType(ramp.dstType, [&](auto type) {
        using T = decltype(type);
        std::vector<T> values(ramp.HasData() ? size_t{lanes.Repeats()} * ramp.Width() : 0);
        for (size_t i = 0, perBlock = BLOCK_BYTES / sizeof(T); i < values.size(); ++i) {
            const size_t step = i < perBlock ? i : i < ramp.Width() ? perBlock : ramp.Width();
            const auto before = Widened(i < perBlock ? FromBits<T>(vector.scalar) : values[i - step]);
            values[i] = Narrowed<T>(before + static_cast<decltype(before)>(step), ramp.Has(Capability::SATURATES));
        }
        for (size_t i = 0; i < runs.size() && ramp.HasData(); ++i) {
            ramp.Store(flows[i].dst, &values[size_t{runs[i].repeat} * ramp.Width() + runs[i].lane]);
        }
    });
}

void RunRamp(const VectorCall &vector, const Repeats &repeats)
{
    const Elementwise ramp(vector);
    Ramp(ramp, vector, repeats, ramp.LanesOf(repeats));
}

void RunRamp(const VectorCall &vector, uint32_t count)
{
    const Elementwise call(vector);
    call.Use(vector.dst, count);
    call.core.registers.mask = {true, {count, 0}};
    const Repeats repeats{{Mask::Kind::REGISTER, {}}, 1, {1}, {REPEAT_BYTES / BLOCK_BYTES}};
    Ramp(call, vector, repeats, {call, repeats.mask, repeats.times, call.Width()});
    call.core.registers.mask = {};
}
}  // namespace op_sim::device

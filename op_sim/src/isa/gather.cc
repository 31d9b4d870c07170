// Calls that move elements within UB by offsets, strides or patterns.
#include "isa/lanes.h"
#include "isa/moves.h"

namespace op_sim {
namespace {
constexpr uint32_t MAX_COPY_STRIDE = 4095;

// Moves `count` elements between consecutive places, from `first` on, and the places that the offsets name.
void MoveByOffsets(const Call &call, const VectorCall &vector, Moves &moves, uint32_t base, uint64_t first,
                   const Range &offsets)
{
    const bool gathers = vector.op == Op::Gather;
    const uint32_t bytes = Info(call.dstType).bytes;
    const Range dense = call.UseAt(gathers ? vector.dst : vector.sources[0], first * bytes, offsets.count);
    const std::vector<uint32_t> values = call.LoadOrZeros<uint32_t>(offsets);
    moves.SteerBy(offsets, true);
    for (uint64_t i = 0; i < offsets.count; ++i) {
        if ((values[i] | base) % bytes != 0) {
            call.Refuse(code::MISALIGNED, Concat("'s offsets count bytes and must be multiples of ", bytes));
        }
        const Range named = call.UseAt(gathers ? vector.sources[0] : vector.dst, uint64_t{base} + values[i], 1);
        call.RequireApart(gathers ? dense : named, gathers ? named : dense);
        moves.Add(gathers ? dense.Part(i, 1) : named, gathers ? named : dense.Part(i, 1));
    }
}

// The elements that a fixed pattern keeps of each eight.
uint8_t FixedPattern(const Call &call, uint64_t number)
{
    constexpr uint8_t patterns[] = {0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};
    const uint64_t known = std::size(patterns) - (call.Has(Capability::GATHER_MASK_BY_REPEAT) ? 0 : 1);
    if (number == 0 || number > known) {
        call.Refuse(code::BAD_ARGUMENT, Concat(" has pattern ", number, ", but this chip takes 1 to ", known));
    }
    return patterns[number - 1];
}
}  // namespace

namespace device {
void RunScatter(const VectorCall &vector, uint32_t base, uint32_t count)
{
    const Call call(vector);
    if (!call.IsEmpty(count)) {
        Moves moves(call);
        MoveByOffsets(call, vector, moves, base, 0, call.Use(vector.sources[1], count));
        moves.Run(call.RepeatsFor(count), Effect::Moving());
    }
}

void RunIndexed(const VectorCall &vector, uint32_t base, const Repeats &repeats)
{
    const Call call(vector);
    const uint32_t bytes = Info(call.dstType).bytes;
    const uint32_t width = REPEAT_BYTES / std::max(bytes, 2U);
    const Lanes lanes(call, repeats.mask, repeats.times, width);
    Moves moves(call);
    for (uint64_t repeat = 0; repeat < lanes.Repeats(); ++repeat) {
        lanes.ForEach(repeat, width, [&](uint32_t lane, uint32_t count) {
            MoveByOffsets(call, vector, moves, base,
                          LaneOffset(repeat, repeats.repeatStrides[0], lane, 1, bytes) / bytes,
                          call.UseAt(vector.sources[1], (repeat * width + lane) * sizeof(uint32_t), count));
        });
    }
    moves.Run(lanes.Repeats(), Effect::Moving());
}

// Each block of dst comes from one element of the source in Brcb, and from the block at one offset in Gatherb.
void RunBlockFill(const VectorCall &vector, const Repeats &repeats)
{
    const Call call(vector);
    if (call.IsEmpty(repeats.times, "repeatTimes")) {
        return;
    }
    const bool spreads = vector.op == Op::Brcb;
    if (spreads && repeats.blockStrides[0] == 0) {
        call.core.Warn({code::BAD_ARGUMENT, "Brcb has a dstBlkStride of 0, which is undefined; use 1", call.site});
    }
    if (spreads && call.Has(Capability::BRCB_SCRATCH)) {
        call.core.buffers.TakeScratch(call.row.name, call.site);
    }
    const uint32_t perBlock = BLOCK_BYTES / Info(call.dstType).bytes;
    const Range each = call.Use(vector.sources[spreads ? 0 : 1], repeats.times * REPEAT_BLOCKS);
    const std::vector<uint32_t> offsets = spreads ? std::vector<uint32_t>() : call.LoadOrZeros<uint32_t>(each);
    Moves moves(call);
    if (!spreads) {
        moves.SteerBy(each, true);
    }
    for (uint64_t i = 0; i < each.count; ++i) {
        const uint64_t at = LaneOffset(i / REPEAT_BLOCKS, repeats.repeatStrides[0], i % REPEAT_BLOCKS,
                                       std::max(repeats.blockStrides[0], 1U), BLOCK_BYTES);
        const Range dst = call.UseAt(vector.dst, at, perBlock);
        if (!spreads && offsets[i] % BLOCK_BYTES != 0) {
            call.Refuse(code::MISALIGNED, Concat("'s offsets count bytes and must be multiples of ", BLOCK_BYTES));
        }
        const Range source = spreads ? each.Part(i, 1) : call.UseAt(vector.sources[0], offsets[i], perBlock);
        // A repeat has read its own elements before it writes.
        const uint64_t next = (i / REPEAT_BLOCKS + 1) * REPEAT_BLOCKS;
        if (!spreads || next < each.count) {
            call.RequireApart(dst, spreads ? each.Part(next, each.count - next) : source);
        }
        spreads ? moves.Spread(dst, source) : moves.Add(dst, source);
    }
    moves.Run(repeats.times, Effect::Moving());
}

void RunCopy(const VectorCall &vector, const Repeats &repeats)
{
    const Call call(vector);
    CheckFits("dstRepeatSize", repeats.repeatStrides[0], MAX_COPY_STRIDE, call.site);
    CheckFits("srcRepeatSize", repeats.repeatStrides[1], MAX_COPY_STRIDE, call.site);
    const uint32_t bytes = Info(call.dstType).bytes;
    const uint32_t width = REPEAT_BYTES / bytes;
    const Lanes lanes(call, repeats.mask, repeats.times, width);
    // In counter mode, the count is that of each repeat, which may then be longer than 256 bytes.
    const uint32_t parts = call.core.registers.mask.counter ? lanes.Repeats() : std::min(lanes.Repeats(), 1U);
    Moves moves(call);
    for (uint32_t repeat = 0; repeat < repeats.times; ++repeat) {
        for (uint32_t part = 0; part < parts; ++part) {
            lanes.ForEach(part, BLOCK_BYTES / bytes, [&](uint32_t lane, uint32_t count) {
                const auto at = [&](uint32_t i) {
                    return LaneOffset(repeat, repeats.repeatStrides[i], part * width + lane, repeats.blockStrides[i],
                                      bytes);
                };
                moves.Add(call.UseAt(vector.dst, at(0), count), call.UseAt(vector.sources[0], at(1), count));
            });
        }
    }
    moves.Run(static_cast<double>(repeats.times) * parts, Effect::Moving());
}

uint64_t RunGatherMask(const VectorCall &vector, const Repeats &repeats)
{
    const Call call(vector);
    const uint32_t bytes = Info(call.dstType).bytes;
    const uint64_t width = REPEAT_BYTES / bytes;
    const bool fixed = vector.sourceCount == 1;
    if (!fixed && vector.sources[1].dtype != (bytes == 1 ? Dtype::UINT8 : bytes == 2 ? Dtype::UINT16 : Dtype::UINT32)) {
        call.Refuse(code::BAD_ARGUMENT,
                    Concat(" takes its pattern as uint", bytes * 8, "_t for ", Info(call.dstType).name));
    }
    const bool counted = repeats.mask.kind == Mask::Kind::BITS;
    const uint64_t perRepeat = counted && call.Has(Capability::GATHER_MASK_BY_REPEAT) ? repeats.mask.words[0] : width;
    const uint64_t total =
        counted && !call.Has(Capability::GATHER_MASK_BY_REPEAT) ? repeats.mask.words[0] : perRepeat * repeats.times;
    CheckFits("mask", counted ? repeats.mask.words[0] : 0, MAX_UB_BYTES, call.site);
    call.core.registers.mask.counter = false;
    uint64_t &kept = call.core.registers.keptCount = 0;
    if (call.IsEmpty(static_cast<int64_t>(total))) {
        return 0;
    }
    Moves moves(call);
    for (uint64_t repeat = 0; repeat * perRepeat < total; ++repeat) {
        const uint64_t count = std::min(perRepeat, total - repeat * perRepeat);
        std::vector<uint8_t> pattern((count + 7) / 8, fixed ? FixedPattern(call, vector.scalar) : 0);
        if (!fixed) {
            const uint64_t first = repeat * repeats.repeatStrides[2] * BLOCK_BYTES * 8;
            const Range bits = call.Use(*vector.sources[1].view, first + count, 1).Part(first, count);
            pattern = call.LoadOrZeros<uint8_t>(bits);
            moves.SteerBy(bits, false);
            call.core.sawZeros = !call.HasData();
        }
        for (uint64_t lane = 0; lane < count; ++lane) {
            if ((pattern[lane / 8] >> lane % 8 & 1) != 0) {
                const uint64_t at = LaneOffset(repeat, repeats.repeatStrides[1], lane, repeats.blockStrides[1], bytes);
                moves.Add(call.UseAt(vector.dst, kept++ * bytes, 1), call.UseAt(vector.sources[0], at, 1));
            }
        }
    }
    moves.Run(call.RepeatsFor(total), Effect::Moving());
    return kept;
}

uint64_t KeptCount()
{
    return Core::Current().registers.keptCount;
}
}  // namespace device
}  // namespace op_sim

// Calls that swap rows and columns within UB.
#include "isa/moves.h"

namespace op_sim {
namespace {
constexpr uint32_t SIDE = 16;
constexpr uint32_t MAX_SIDE = 4095;

void Swap(Moves &moves, const Range &dst, const Range &source, uint64_t rows, uint64_t columns)
{
    for (uint64_t i = 0; i < dst.count; ++i) {
        const uint64_t within = i % (rows * columns);
        moves.Add(dst.Part(i, 1), source.Part(i - within + within % rows * columns + within / rows, 1));
    }
}
}  // namespace

namespace device {
void RunTranspose(const VectorCall &vector)
{
    const Call call(vector);
    Moves moves(call);
    Swap(moves, call.Use(vector.dst, SIDE * SIDE), call.Use(vector.sources[0], SIDE * SIDE), SIDE, SIDE);
    moves.Run(call.RepeatsFor(SIDE * SIDE), Effect::Moving());
}

// CANN makes this form of TransDataTo5HD, so it has that call's dtypes and cost.
void RunTranspose(const VectorCall &vector, uint32_t batches, uint32_t channels, uint32_t pixels, bool channelsLast)
{
    const Call call(Op::TransDataTo5HD, vector.site, vector.dst.dtype, vector.dst.dtype);
    if (!call.Has(Capability::LAYOUT_TRANSPOSE)) {
        RefuseUnsupported(call.core.chip, "Transpose between NCHW and NHWC", "", call.site);
    }
    CheckFits("cSize", channels, MAX_SIDE, call.site);
    CheckFits("hSize * wSize", pixels, MAX_SIDE, call.site);
    const uint32_t bytes = Info(call.dstType).bytes;
    if (pixels * bytes % BLOCK_BYTES != 0) {
        throw Fault{
            code::BAD_ARGUMENT,
            Concat("Transpose has planes of ", pixels * bytes, " bytes; pad hSize * wSize to whole 32-byte blocks"),
            call.site};
    }
    const uint64_t count = uint64_t{batches} * channels * pixels;
    if (count == 0) {
        return;
    }
    const Range dst = call.Use(vector.dst, count);
    const Range source = call.Use(vector.sources[0], count);
    const uint32_t tileBytes = (bytes == 1 ? 2 : 1) * SIDE * BLOCK_BYTES;
    const Range scratch = call.Use(vector.sources[1], (channelsLast ? channels + 2 : 2 * channels + 1) * tileBytes);
    call.RequireApart(dst, source);
    call.RequireApart(scratch, source);
    call.RequireApart(scratch, dst);
    Moves moves(call);
    moves.Note({Dependence::GARBAGE, scratch});
    Swap(moves, dst, source, channelsLast ? channels : pixels, channelsLast ? pixels : channels);
    moves.Run(2 * call.RepeatsFor(count), Effect::Moving());
    call.Dirty(scratch);
}

// The columns of the 16 source blocks become rows of 16 elements. Such a row fills two blocks of dst if the elements
// have 32 bits, and half a block if they have 8.
void RunTransData(const RowLists &lists, Dtype dtype, Site site)
{
    const Call call(Op::TransDataTo5HD, site, dtype, dtype);
    if (call.IsEmpty(lists.repeats, "repeatTimes")) {
        return;
    }
    const uint32_t bytes = Info(dtype).bytes;
    const uint32_t perBlock = std::min(SIDE, BLOCK_BYTES / bytes);
    Moves moves(call);
    for (uint64_t repeat = 0; repeat < lists.repeats; ++repeat) {
        // The hardware adds the strides to a single repeat too.
        const uint64_t step = (lists.repeats == 1 ? 1 : repeat) * BLOCK_BYTES;
        const auto block = [&](const UbView &view, uint32_t stride, bool high) {
            return call.UseAt({&view, dtype}, step * stride + (bytes == 1 && high ? SIDE : 0), perBlock);
        };
        Range sources[SIDE];
        for (uint32_t row = 0; row < SIDE; ++row) {
            sources[row] = block(lists.source[row], lists.sourceStride, lists.sourceHighHalf);
        }
        for (uint32_t row = 0; row < SIDE; ++row) {
            const Range dst = block(lists.dst[row], lists.dstStride, lists.dstHighHalf);
            for (uint32_t i = 0, at = row * perBlock; i < perBlock; ++i, ++at) {
                moves.Add(dst.Part(i, 1), sources[at % SIDE].Part(at / SIDE, 1));
            }
        }
    }
    moves.Run(lists.repeats * call.RepeatsFor(SIDE * perBlock), Effect::Moving());
}
}  // namespace device
}  // namespace op_sim

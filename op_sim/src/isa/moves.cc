#include "isa/moves.h"

namespace op_sim {
namespace {
void GatherBytes(uint8_t *dst, const uint8_t *source, const uint32_t *offsets, uint64_t count, uint32_t bytes)
{
    for (uint64_t i = 0; i < count; ++i) {
        // A copy of a known length is no call.
        bytes == 4 ? std::memcpy(dst + i * 4, source + offsets[i], 4)
                   : std::memcpy(dst + i * bytes, source + offsets[i], bytes);
    }
}
}  // namespace

void Moves::Append(const Range &dst, const Range &source, uint32_t step)
{
    if (stretches_.empty() || stretches_.back().dst.End() != dst.address ||
        stretches_.back().dst.object != dst.object || stretches_.back().dst.elementBits != dst.elementBits) {
        stretches_.push_back({dst.Part(0, 0), source.object, UINT32_MAX, 0});
    }
    Stretch &stretch = stretches_.back();
    stretch.dst.count += dst.count;
    stretch.low = std::min(stretch.low, static_cast<uint32_t>(source.address));
    stretch.high = std::max(stretch.high, static_cast<uint32_t>(source.End()));
    const size_t first = sources_.size();
    sources_.resize(first + dst.count);
    for (uint64_t i = 0; i < dst.count; ++i) {
        sources_[first + i] = static_cast<uint32_t>(source.address + i * step);
    }
}

void Moves::Add(const Range &dst, const Range &source)
{
    Append(dst, source, source.ElementBytes());
}

void Moves::Spread(const Range &dst, const Range &source)
{
    Append(dst, source, 0);
}

void Moves::SteerBy(const Range &operand, bool addresses)
{
    Note({Dependence::REDUCED, addresses ? SCALAR_VALUE : ACCUMULATOR, {operand}});
}

void Moves::Run(double repeats, const Effect &effect)
{
    std::vector<uint8_t> values;
    uint32_t *offsets = sources_.data();
    for (const Stretch &stretch : stretches_) {
        const uint32_t bytes = stretch.dst.ElementBytes();
        const Range span{Space::UB, stretch.sourceBuffer, stretch.low, (stretch.high - stretch.low) / bytes, bytes * 8};
        std::for_each_n(offsets, stretch.dst.count, [&](uint32_t &address) { address -= stretch.low; });
        if (call_.IsWatched()) {
            flows_.push_back({Dependence::SHUFFLED, stretch.dst, {span}});
            flows_.back().offsets = offsets;
        }
        if (call_.HasData()) {
            const uint8_t *source = call_.core.ub.Read(span.address, span.Bytes());
            const size_t first = values.size();
            values.resize(first + stretch.dst.Bytes());
            GatherBytes(values.data() + first, source, offsets, stretch.dst.count, bytes);
        }
        offsets += stretch.dst.count;
    }
    call_.Report(flows_, repeats, effect);
    const uint8_t *next = values.data();
    for (size_t i = 0; i < stretches_.size() && call_.HasData(); next += stretches_[i++].dst.Bytes()) {
        call_.Store(stretches_[i].dst, next);
    }
}
}  // namespace op_sim

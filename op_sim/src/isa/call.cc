#include "isa/call.h"

#include <algorithm>

namespace op_sim {
bool IsEmpty(const Core &core, const char *call, const char *what, int64_t amount, Site site, Capability allowance)
{
    if (amount < 0) {
        throw Fault{code::BAD_ARGUMENT, Concat(call, " has ", what, " ", amount, "; it must not be negative"), site};
    }
    if (amount == 0 && !core.chip.arch.Has(allowance)) {
        throw Fault{code::BAD_ARGUMENT,
                    Concat(call, " has ", what, " 0, which ", core.chip.name, " does not take; skip the call"), site};
    }
    return amount == 0;
}

float Skewed(Skew skew, float value, double error)
{
    // Hardware gives one input one result, so MIXED hashes the value and not its place.
    const bool up = skew == Skew::MIXED ? BitCast<uint32_t>(value) * 0x9E3779B1U >> 31 != 0 : skew == Skew::UP;
    return static_cast<float>(value * (up ? 1 + error : 1 - error));
}

void RefuseOverflowMode(const char *name, Site site)
{
    throw Fault{
        code::NOT_MODELLED,
        Concat(name, " to 16-bit floats is not modelled in the mode that SetOverflow chose; set the mode back first"),
        site};
}

void Call::Refuse(const char *code, const std::string &message) const
{
    throw Fault{code, row.name + message, site};
}

void Call::RefuseOverlap(const Range &dst) const
{
    throw Fault{code::OPERAND_OVERLAP,
                Concat(row.name, " overwrites source bytes that it has yet to read; give dst a place of its own"), site,
                core.Locate(dst)};
}

uint64_t Call::RoundDown(const UbView &view, uint64_t bytes, uint32_t unit) const
{
    const uint64_t whole = bytes / unit * unit;
    if (whole != bytes) {
        const Fault fault{code::TAIL_DROPPED,
                          Concat(row.name, " of ", bytes, " bytes handles only ", whole,
                                 "; round the count up to a multiple of ", unit, " bytes"),
                          site, core.Locate(Use(view, whole, 8).Part(whole, bytes - whole))};
        if (whole == 0) {
            throw fault;
        }
        core.Warn(fault);
    }
    return whole;
}

double Call::RepeatsFor(uint64_t count) const
{
    const uint64_t widest = std::max(Info(sourceType).bytes, Info(dstType).bytes);
    return static_cast<double>((count * widest + REPEAT_BYTES - 1) / REPEAT_BYTES);
}

void Call::LoadFloats(const Range &range, float *values) const
{
    if (!HasData()) {
        return;
    }
    const uint8_t *bytes = core.ub.Read(range.address, range.Bytes());
    if (range.elementBits == 16) {
        const auto *halves = reinterpret_cast<const Half *>(bytes);
        std::transform(halves, halves + range.count, values, Widened<Half>);
    } else {
        std::copy_n(reinterpret_cast<const float *>(bytes), range.count, values);
    }
}

void Call::Report(const std::vector<Flow> &flows, double repeats, const Effect &effect) const
{
    if (flows.empty()) {
        return;
    }
    const bool narrow = Info(sourceType).bytes <= 2 && Info(dstType).bytes <= 2;
    Instruction instruction{
        row.name, Pipe::V, site, flows.data(), flows.size(), repeats, narrow ? row.cost.cycles16 : row.cost.cycles32};
    instruction.dtype = dstType;
    instruction.error = Error();
    instruction.effect = effect;
    core.Report(instruction);
}

double Call::Error() const
{
    if (row.accuracy.float32 == 0 || (dstType != Dtype::FLOAT32 && dstType != Dtype::FLOAT16)) {
        return 0;
    }
    // A register-based unit has no estimates: CANN makes Reciprocal of Div, and Rsqrt of Sqrt and Div.
    const double steps = &row == &RowOf(Op::Rsqrt) ? 2 : 1;
    return Has(Capability::REGISTER_BASED) ? steps * words::LAST_PLACE.Of(dstType) : row.accuracy.Of(dstType);
}

void Call::ApplySkew(const Range &dst) const
{
    const double error = Error();
    if (core.launch.skew == Skew::NONE || error == 0) {
        return;
    }
    const auto skew = [&](auto type) {
        using T = decltype(type);
        auto *values = reinterpret_cast<T *>(core.ub.Modify(dst.address, dst.Bytes()));
        for (uint64_t i = 0; i < dst.count; ++i) {
            values[i] = Narrowed<T>(Skewed(core.launch.skew, Widened(values[i]), error), Has(Capability::SATURATES));
        }
    };
    dstType == Dtype::FLOAT32 ? skew(float{}) : skew(Half{});
}
}  // namespace op_sim

// Built with -fwrapv, so integers are computed in their own width. There is one build for all CPUs, which keeps an
// install short.
#include "simd/register_based.h"

#include <algorithm>

#include "model/dtypes.h"
#include "model/instructions.h"
#include "simd/unaligned.h"

namespace op_sim {
namespace {
#include "simd/elementwise.inc"

template <typename T>
float Flushed(float value)
{
    return std::abs(value) < (std::is_same_v<T, Half> ? 0x1p-14F : 0x1p-126F) ? std::copysign(0.0F, value) : value;
}

// Rounding to odd on the way keeps a 16-bit result from being rounded twice.
template <typename T>
T RoundedOnce(long double exact)
{
    float near = static_cast<float>(exact);
    if (sizeof(T) < sizeof(float) && std::isfinite(near) && near != exact && BitCast<uint32_t>(near) % 2 == 0) {
        near = std::nextafter(near, exact > near ? INFINITY : -INFINITY);
    }
    return Narrowed<T>(near, false);
}

template <Op op, typename S, typename D>
D EvaluateInRegisters(S a, S b, D d)
{
    constexpr const Row &row = RowOf(op);
    const auto keep = [](auto value) { return value; };
    if constexpr (row.kind == Kind::SHIFTING) {
        return Formula<op>::Apply(a, std::min<S>(b, sizeof(S) * 8), d, keep);
    } else if constexpr (std::is_integral_v<S>) {
        const S result = Formula<op>::Apply(a, b, static_cast<S>(d), [](auto value) { return static_cast<S>(value); });
        return Narrowed<D>(result, row.kind == Kind::CONVERTING);
    } else if constexpr (row.ReadsDst()) {
        return RoundedOnce<D>(Formula<op>::template Apply<long double>(Widened(a), Widened(b), Widened(d), keep));
    } else if constexpr (row.accuracy.float32 != 0) {
        const D result = Formula<op>::Apply(Flushed<S>(Widened(a)), Flushed<S>(Widened(b)), 0.0F, keep);
        return Flushed<D>(Widened(result));
    } else {
        return Evaluate<op, false, S, D>(a, b, d);
    }
}

template <Op op, typename S, typename D>
void InRegisters(void *dst, const void *a, const void *b, uint64_t scalar, size_t count)
{
    constexpr bool fills = RowOf(op).form == Form::FILL;
    constexpr bool twoTensors = HasTwoTensors(op);
    constexpr bool readsDst = RowOf(op).ReadsDst();
    const S value = FromBits<S>(scalar);
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < count; ++i) {
        SetElement(
            dst, i,
            EvaluateInRegisters<op, S, D>(fills ? value : ElementAt<S>(a, i), twoTensors ? ElementAt<S>(b, i) : value,
                                          readsDst ? ElementAt<D>(dst, i) : D{}));
    }
}

constexpr bool IsListed(Op op, Arch arch, Dtype source, Dtype dst)
{
    for (const Supported &entry : RowOf(op).support) {
        if (entry.arch == arch && entry.source == source && entry.dst == dst) {
            return true;
        }
    }
    return false;
}

template <Op op, typename S, typename D>
constexpr Loop LoopFor()
{
    constexpr const Row &row = RowOf(op);
    constexpr bool differs = row.ReadsDst() || row.accuracy.float32 != 0 || row.kind == Kind::SHIFTING ||
                             !IsListed(op, Arch::ATLAS_A2, DtypeOf<S>(), DtypeOf<D>());
    if constexpr (differs && IsListed(op, Arch::ASCEND_950, DtypeOf<S>(), DtypeOf<D>())) {
        return InRegisters<op, S, D>;
    } else {
        return nullptr;
    }
}

template <Op op>
Loop Find(Dtype source, Dtype dst)
{
    constexpr const Row &row = RowOf(op);
    if constexpr (row.form == Form::OWN || row.form == Form::MOVE) {
        return nullptr;
    } else if constexpr (row.kind == Kind::BITWISE) {
        const Loop loops[] = {InRegisters<op, uint8_t, uint8_t>, InRegisters<op, uint16_t, uint16_t>,
                              InRegisters<op, uint32_t, uint32_t>, InRegisters<op, uint64_t, uint64_t>};
        return loops[__builtin_ctz(Info(dst).bytes)];
    } else {
        return WithWideType(source, [&](auto from) {
            using S = decltype(from);
            if constexpr (row.kind == Kind::CONVERTING || row.kind == Kind::WIDENING) {
                return WithWideType(dst, [](auto to) { return LoopFor<op, S, decltype(to)>(); });
            } else {
                return LoopFor<op, S, S>();
            }
        });
    }
}
}  // namespace

Loop FindRegisterBasedLoop(Op op, Dtype source, Dtype dst)
{
    constexpr Loop (*finders[])(Dtype, Dtype) = {
#define OP_SIM_ROW(Name, ...) Find<Op::Name>,
#include "op_sim/instructions.def"
    };
    return finders[static_cast<size_t>(op)](source, dst);
}
}  // namespace op_sim

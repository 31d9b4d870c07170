// Compiled once for each instruction set. The including file supplies HALF_GROUP, WidenGroup, NarrowGroup and IsWanted.

#include "simd/elementwise.inc"

template <Op op, bool saturate>
inline void HalfGroup(Half *dst, const Half *a, const Half *b, float scalar)
{
    constexpr bool twoTensors = HasTwoTensors(op);
    float first[HALF_GROUP];
    float second[HALF_GROUP];
    WidenGroup(a, first);
    if constexpr (twoTensors) {
        WidenGroup(b, second);
    }
    const auto round = [](float value) { return Widened(Narrowed<Half>(value, saturate)); };
    // If GCC unrolled this first, it would leave a formula that compares scalar.
#pragma GCC unroll 1
    for (size_t i = 0; i < HALF_GROUP; ++i) {
        const float result = Formula<op>::Apply(first[i], twoTensors ? second[i] : scalar, 0.0F, round);
        first[i] = saturate ? Saturate(result, HALF_MAX) : result;
    }
    NarrowGroup(first, dst);
}

// The same as Elementwise, with the CPU's own conversions. It calls itself for the tail, so that the formula is not
// compiled once more.
template <Op op, bool saturate>
[[gnu::noinline]] void ElementwiseHalf(void *dst, const void *a, const void *b, uint64_t scalar, size_t count)
{
    auto *out = static_cast<Half *>(dst);
    const auto *first = static_cast<const Half *>(a);
    const auto *second = static_cast<const Half *>(HasTwoTensors(op) ? b : a);
    const float value = FromBits<Half>(scalar);
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + HALF_GROUP <= count; i += HALF_GROUP) {
        HalfGroup<op, saturate>(out + i, first + i, second + i, value);
    }
    if (i < count) {
        Half tail[2][HALF_GROUP] = {};
        std::memcpy(tail[0], first + i, (count - i) * sizeof(Half));
        std::memcpy(tail[1], second + i, (count - i) * sizeof(Half));
        ElementwiseHalf<op, saturate>(tail[0], tail[0], tail[1], scalar, HALF_GROUP);
        std::memcpy(out + i, tail[0], (count - i) * sizeof(Half));
    }
}

OffsetSummary Summarise(const void *offsets, size_t count)
{
    uint32_t max = 0;
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i) {
        const uint32_t offset = ElementAt<uint32_t>(offsets, i);
        max = offset > max ? offset : max;
        bits |= offset;
    }
    return {max, bits};
}

#include "simd/casts.inc"

// Whether a row gives a pair of dtypes to an architecture that saturates, or to one that does not. What only a
// register-based one has is built once, in register_based.cc.
constexpr bool IsNeeded(Op op, Dtype source, Dtype dst, bool saturate)
{
    for (const Supported &entry : RowOf(op).support) {
        for (const Architecture *arch : ARCHITECTURES) {
            if (entry.source == source && entry.dst == dst && entry.arch == arch->id &&
                arch->Has(Capability::SATURATES) == saturate && !arch->Has(Capability::REGISTER_BASED)) {
                return true;
            }
        }
    }
    return false;
}

// Only what the row names is compiled.
template <Op op, bool saturate, typename S, typename D>
Loop LoopFor()
{
    constexpr Kind kind = RowOf(op).kind;
    if constexpr (!IsNeeded(op, DtypeOf<S>(), DtypeOf<D>(), saturate) || !IsWanted(op, DtypeOf<D>(), saturate)) {
        return nullptr;
    } else if constexpr (kind == Kind::BITWISE) {
        using Bits =
            std::conditional_t<sizeof(D) == 1, uint8_t, std::conditional_t<sizeof(D) == 2, uint16_t, uint32_t>>;
        return Elementwise<op, false, Bits, Bits>;
    } else if constexpr (kind == Kind::ARITHMETIC && std::is_same_v<D, Half>) {
        return ElementwiseHalf<op, saturate>;
    } else {
        return Elementwise < op, saturate && kind != Kind::SHIFTING && !std::is_same_v<D, float>, S, D > ;
    }
}

template <Op op>
Loop FindFormula(Dtype source, Dtype dst, bool saturate)
{
    if constexpr (RowOf(op).form == Form::OWN) {
        return nullptr;
    } else {
        const auto choose = [saturate](auto from, auto to) {
            using S = decltype(from);
            using D = decltype(to);
            return saturate ? LoopFor<op, true, S, D>() : LoopFor<op, false, S, D>();
        };
        return WithType(source, [&](auto from) {
            if constexpr (RowOf(op).kind == Kind::CONVERTING || RowOf(op).kind == Kind::WIDENING) {
                return WithType(dst, [&](auto to) { return choose(from, to); });
            } else {
                return choose(from, from);
            }
        });
    }
}

Loop FindLoop(Op op, Dtype source, Dtype dst, Round round, bool saturate)
{
    constexpr Loop (*formulas[])(Dtype, Dtype, bool) = {
#define OP_SIM_ROW(Name, ...) FindFormula<Op::Name>,
#include "op_sim/instructions.def"
    };
    switch (op) {
        case Op::Cast: return FindCast(source, dst, round, saturate);
        case Op::Gather: return GatherLoop(Info(dst).bytes);
        default: return formulas[static_cast<size_t>(op)](source, dst, saturate);
    }
}

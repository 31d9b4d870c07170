// The loop of a row of the instruction table, for any dtypes.

// Working in place is the only overlap, and the compiler's own test would send that down a scalar path.
#ifdef __clang__
#define OP_SIM_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define OP_SIM_INDEPENDENT _Pragma("GCC ivdep")
#endif

#include "simd/operations.inc"

template <Op op, bool saturate, typename S, typename D>
D Evaluate(S a, S b, D d)
{
    constexpr Kind kind = RowOf(op).kind;
    if constexpr (kind == Kind::BITWISE || kind == Kind::SHIFTING) {
        return Formula<op>::Apply(a, b, d, nullptr);
    } else {
        using Wide = decltype(Widened(a));
        using Intermediate = std::conditional_t<kind == Kind::CONVERTING, S, D>;
        const auto round = [](Wide value) -> Wide { return Widened(Narrowed<Intermediate>(value, saturate)); };
        const Wide result = Formula<op>::Apply(Widened(a), Widened(b), static_cast<Wide>(Widened(d)), round);
        return Narrowed<D>(result, saturate || (kind == Kind::CONVERTING && std::is_integral_v<D>));
    }
}

constexpr bool HasTwoTensors(Op op)
{
    return RowOf(op).form == Form::BINARY || RowOf(op).form == Form::ATOMIC;
}

template <Op op, bool saturate, typename S, typename D>
void Elementwise(void *dst, const void *a, const void *b, uint64_t scalar, size_t count)
{
    constexpr bool fills = RowOf(op).form == Form::FILL;
    constexpr bool twoTensors = HasTwoTensors(op);
    constexpr bool readsDst = RowOf(op).ReadsDst();
    const S value = FromBits<S>(scalar);
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < count; ++i) {
        SetElement(
            dst, i,
            Evaluate<op, saturate, S, D>(fills ? value : ElementAt<S>(a, i), twoTensors ? ElementAt<S>(b, i) : value,
                                         readsDst ? ElementAt<D>(dst, i) : D{}));
    }
}

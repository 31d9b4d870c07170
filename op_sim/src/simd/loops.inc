// Compiled once for each instruction set. The including file supplies HALF_GROUP, WidenGroup and NarrowGroup.

// Working in place is the only overlap, and the compiler's own test would send that down a scalar path.
#ifdef __clang__
#define OP_SIM_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define OP_SIM_INDEPENDENT _Pragma("GCC ivdep")
#endif

enum class Form { TENSORS, WITH_SCALAR, UNARY };

#include "simd/operations.inc"

template <typename T, typename Wide>
T Clamp(Wide value)
{
    constexpr Wide low = std::numeric_limits<T>::min();
    constexpr Wide high = std::numeric_limits<T>::max();
    return static_cast<T>(value < low ? low : value > high ? high : value);
}

// Integers are computed wide, so that overflow can wrap or clamp without being undefined.
template <typename F, bool saturate, typename T>
T Evaluate(T a, T b)
{
    if constexpr (std::is_floating_point_v<T>) {
        return F::Apply(a, b);
    } else {
        using Wide = std::conditional_t<sizeof(T) < sizeof(int32_t), int32_t, int64_t>;
        const Wide exact = F::Apply(Wide{a}, Wide{b});
        return saturate ? Clamp<T>(exact) : static_cast<T>(exact);
    }
}

template <typename T>
T FromBits(uint64_t bits)
{
    T value;
    std::memcpy(static_cast<void *>(&value), &bits, sizeof(T));
    return value;
}

template <typename F, Form form, bool saturate, typename T>
void Elementwise(void *dst, const void *a, const void *b, uint64_t scalar, size_t count)
{
    const T value = FromBits<T>(scalar);
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < count; ++i) {
        const T second = form == Form::TENSORS ? static_cast<const T *>(b)[i] : value;
        static_cast<T *>(dst)[i] = Evaluate<F, saturate>(static_cast<const T *>(a)[i], second);
    }
}

template <typename F, Form form, bool saturate>
inline void HalfGroup(Half *dst, const Half *a, const Half *b, float scalar)
{
    float first[HALF_GROUP];
    float second[HALF_GROUP];
    WidenGroup(a, first);
    if constexpr (form == Form::TENSORS) {
        WidenGroup(b, second);
    }
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < HALF_GROUP; ++i) {
        const float result = F::Apply(first[i], form == Form::TENSORS ? second[i] : scalar);
        first[i] = saturate ? Saturate(result, HALF_MAX) : result;
    }
    NarrowGroup(first, dst);
}

// A float has over twice a half's precision, so rounding twice gives the correctly rounded result.
template <typename F, Form form, bool saturate>
void ElementwiseHalf(void *dst, const void *a, const void *b, uint64_t scalar, size_t count)
{
    auto *out = static_cast<Half *>(dst);
    const auto *first = static_cast<const Half *>(a);
    const auto *second = static_cast<const Half *>(form == Form::TENSORS ? b : a);
    const float value = FromBits<Half>(scalar);
    size_t i = 0;
    for (; i + HALF_GROUP <= count; i += HALF_GROUP) {
        HalfGroup<F, form, saturate>(out + i, first + i, second + i, value);
    }
    if (i < count) {
        Half tail[2][HALF_GROUP] = {};
        std::memcpy(tail[0], first + i, (count - i) * sizeof(Half));
        std::memcpy(tail[1], second + i, (count - i) * sizeof(Half));
        HalfGroup<F, form, saturate>(tail[0], tail[0], tail[1], value);
        std::memcpy(out + i, tail[0], (count - i) * sizeof(Half));
    }
}

template <typename F, Form form>
Loop FloatArithmetic(Dtype dtype, bool saturate)
{
    if (dtype == Dtype::FLOAT32) {
        return Elementwise<F, form, false, float>;
    }
    return saturate ? ElementwiseHalf<F, form, true> : ElementwiseHalf<F, form, false>;
}

template <typename F, Form form>
Loop Arithmetic(Dtype dtype, bool saturate)
{
    switch (dtype) {
        case Dtype::FLOAT32:
        case Dtype::FLOAT16: return FloatArithmetic<F, form>(dtype, saturate);
        case Dtype::INT16: return saturate ? Elementwise<F, form, true, int16_t> : Elementwise<F, form, false, int16_t>;
        case Dtype::INT32: return saturate ? Elementwise<F, form, true, int32_t> : Elementwise<F, form, false, int32_t>;
        default: return nullptr;
    }
}

template <typename T>
void ShiftRight(void *dst, const void *a, const void *, uint64_t scalar, size_t count)
{
    // In two steps, because the hardware allows a shift by the full width.
    const int first = static_cast<int>(scalar / 2);
    const int second = static_cast<int>(scalar) - first;
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < count; ++i) {
        static_cast<T *>(dst)[i] = static_cast<T>(static_cast<const T *>(a)[i] >> first >> second);
    }
}

template <typename T>
void ShiftLeft(void *dst, const void *a, const void *, uint64_t scalar, size_t count)
{
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < count; ++i) {
        static_cast<T *>(dst)[i] = static_cast<T>(uint64_t{static_cast<const T *>(a)[i]} << scalar);
    }
}

template <typename T>
void Duplicate(void *dst, const void *, const void *, uint64_t scalar, size_t count)
{
    for (size_t i = 0; i < count; ++i) {
        static_cast<T *>(dst)[i] = static_cast<T>(scalar);
    }
}

template <typename T>
void Gather(void *dst, const void *source, const void *offsets, uint64_t, size_t count)
{
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < count; ++i) {
        static_cast<T *>(dst)[i] = *reinterpret_cast<const T *>(static_cast<const uint8_t *>(source) +
                                                                static_cast<const uint32_t *>(offsets)[i]);
    }
}

OffsetSummary Summarise(const void *offsets, size_t count)
{
    uint32_t max = 0;
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i) {
        const uint32_t offset = static_cast<const uint32_t *>(offsets)[i];
        max = offset > max ? offset : max;
        bits |= offset;
    }
    return {max, bits};
}

#include "simd/casts.inc"

Loop FindShift(Dtype dtype)
{
    switch (dtype) {
        case Dtype::INT16: return ShiftRight<int16_t>;
        case Dtype::UINT16: return ShiftRight<uint16_t>;
        case Dtype::INT32: return ShiftRight<int32_t>;
        default: return ShiftRight<uint32_t>;
    }
}

Loop FindLoop(const VectorCall &call, bool saturate)
{
    const Dtype dtype = call.dst.dtype;
    const bool wide = dtype == Dtype::FLOAT32 || dtype == Dtype::INT32 || dtype == Dtype::UINT32;
    const bool bytes = dtype == Dtype::INT8 || dtype == Dtype::UINT8;
    switch (call.op) {
        case Op::ADD: return Arithmetic<Sum, Form::TENSORS>(dtype, saturate);
        case Op::ADDS: return Arithmetic<Sum, Form::WITH_SCALAR>(dtype, saturate);
        case Op::MULS: return Arithmetic<Product, Form::WITH_SCALAR>(dtype, saturate);
        case Op::SUB: return Arithmetic<Difference, Form::TENSORS>(dtype, saturate);
        case Op::MUL: return Arithmetic<Product, Form::TENSORS>(dtype, saturate);
        case Op::DIV: return FloatArithmetic<Quotient, Form::TENSORS>(dtype, saturate);
        case Op::MAX: return Arithmetic<Larger, Form::TENSORS>(dtype, saturate);
        case Op::MIN: return Arithmetic<Smaller, Form::TENSORS>(dtype, saturate);
        case Op::MAXS: return Arithmetic<Larger, Form::WITH_SCALAR>(dtype, saturate);
        case Op::MINS: return Arithmetic<Smaller, Form::WITH_SCALAR>(dtype, saturate);
        case Op::ABS: return Arithmetic<Magnitude, Form::UNARY>(dtype, saturate);
        case Op::RELU: return Arithmetic<Rectified, Form::UNARY>(dtype, saturate);
        case Op::LEAKY_RELU: return FloatArithmetic<LeakyRectified, Form::WITH_SCALAR>(dtype, saturate);
        case Op::EXP: return FloatArithmetic<Exponential, Form::UNARY>(dtype, saturate);
        case Op::LN: return FloatArithmetic<Logarithm, Form::UNARY>(dtype, saturate);
        case Op::SQRT: return FloatArithmetic<SquareRoot, Form::UNARY>(dtype, saturate);
        case Op::RECIPROCAL: return FloatArithmetic<Inverse, Form::UNARY>(dtype, saturate);
        case Op::RSQRT: return FloatArithmetic<InverseRoot, Form::UNARY>(dtype, saturate);
        case Op::COPY: return Elementwise<Identity, Form::UNARY, false, uint8_t>;
        case Op::AND: return Elementwise<BitAnd, Form::TENSORS, false, uint16_t>;
        case Op::OR: return Elementwise<BitOr, Form::TENSORS, false, uint16_t>;
        case Op::NOT: return Elementwise<BitNot, Form::UNARY, false, uint16_t>;
        case Op::SHIFT_LEFT: return wide ? ShiftLeft<uint32_t> : ShiftLeft<uint16_t>;
        case Op::SHIFT_RIGHT: return FindShift(dtype);
        case Op::DUPLICATE: return wide ? Duplicate<uint32_t> : Duplicate<uint16_t>;
        case Op::GATHER: return wide ? Gather<uint32_t> : bytes ? Gather<uint8_t> : Gather<uint16_t>;
        case Op::CAST: return FindCast(call.sources[0].dtype, dtype, call.round, saturate);
        default: return nullptr;
    }
}

#include "simd/rare_casts.h"

#include <algorithm>
#include <cmath>

#include "simd/unaligned.h"

namespace op_sim {
namespace {
// It holds every source exactly, so a cast rounds just once.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 63);

struct FloatFormat {
    int fractionBits;
    int minExponent;
    double max;
};

template <typename T>
constexpr FloatFormat FORMAT{23, -126, 0x1.FFFFFEp127F};
template <>
constexpr FloatFormat FORMAT<double>{52, -1022, std::numeric_limits<double>::max()};
template <>
constexpr FloatFormat FORMAT<Half>{10, -14, HALF_MAX};
template <>
constexpr FloatFormat FORMAT<Bfloat16>{7, -126, BFLOAT16_MAX};

Exact RoundToWhole(Exact value, Round round)
{
    switch (round) {
        case Round::FLOOR: return std::floor(value);
        case Round::CEIL: return std::ceil(value);
        case Round::ROUND: return std::round(value);
        case Round::TRUNC: return std::trunc(value);
        case Round::ODD: return std::fmod(std::floor(value), 2) != 0 ? std::floor(value) : std::ceil(value);
        default: return std::nearbyint(value);
    }
}

double RoundToFormat(Exact value, FloatFormat format, Round round)
{
    if (value == 0 || !std::isfinite(value)) {
        return static_cast<double>(value);
    }
    const int step = std::max(std::ilogb(value), format.minExponent) - format.fractionBits;
    const Exact rounded = std::ldexp(RoundToWhole(std::ldexp(value, -step), round), step);
    if (std::abs(rounded) <= format.max) {
        return static_cast<double>(rounded);
    }
    // As in IEEE 754, a mode that never rounds this sign away from zero stops at the largest number.
    const bool stops =
        round == Round::TRUNC || round == Round::ODD || round == (value > 0 ? Round::FLOOR : Round::CEIL);
    return std::copysign(stops ? format.max : INFINITY, value > 0 ? 1.0F : -1.0F);
}

template <typename From>
Exact Widen(From value)
{
    if constexpr (std::is_same_v<From, Bfloat16>) {
        return Bfloat16ToFloat(value.bits);
    } else {
        return value;
    }
}

template <typename From, typename To>
To CastOne(From source, Round round, bool saturate)
{
    const Exact value = Widen(source);
    if constexpr (std::is_integral_v<To>) {
        using Limits = std::numeric_limits<To>;
        const Exact whole = std::clamp<Exact>(RoundToWhole(value, round), Limits::min(), Limits::max());
        return std::isnan(value) ? 0 : static_cast<To>(whole);
    } else if constexpr (std::is_same_v<From, To>) {
        return static_cast<To>(RoundToWhole(value, round));
    } else if constexpr (std::is_floating_point_v<To>) {
        return static_cast<To>(RoundToFormat(value, FORMAT<To>, round));
    } else {
        auto rounded = static_cast<float>(RoundToFormat(value, FORMAT<To>, round));
        if (saturate) {
            rounded = Saturate(rounded, static_cast<float>(FORMAT<To>.max));
        }
        return BitCast<To>(std::is_same_v<To, Half> ? FloatToHalf(rounded) : FloatToBfloat16(rounded));
    }
}

template <typename From, typename To, Round round, bool saturate>
void Convert(void *dst, const void *source, const void *, uint64_t, size_t count)
{
    for (size_t i = 0; i < count; ++i) {
        SetElement<To>(dst, i, CastOne<From, To>(ElementAt<From>(source, i), round, saturate));
    }
}

template <typename From, typename To, bool saturate = false>
Loop InMode(Round round)
{
    switch (round) {
        case Round::FLOOR: return Convert<From, To, Round::FLOOR, saturate>;
        case Round::CEIL: return Convert<From, To, Round::CEIL, saturate>;
        case Round::ROUND: return Convert<From, To, Round::ROUND, saturate>;
        case Round::TRUNC: return Convert<From, To, Round::TRUNC, saturate>;
        case Round::ODD: return Convert<From, To, Round::ODD, saturate>;
        default: return Convert<From, To, Round::RINT, saturate>;
    }
}

template <typename To>
Loop NarrowFloat(Round round, bool saturate)
{
    return saturate ? InMode<float, To, true>(round) : InMode<float, To>(round);
}

template <typename From, typename To>
void ConvertInteger(void *dst, const void *source, const void *, uint64_t, size_t count)
{
    for (size_t i = 0; i < count; ++i) {
        SetElement(dst, i, Narrowed<To>(int64_t{ElementAt<From>(source, i)}, true));
    }
}

// Between any two integer dtypes of up to 32 bits.
Loop FindIntegerCast(Dtype from, Dtype to)
{
    return WithType(from, [&](auto source) {
        return WithType(to, [](auto dst) -> Loop {
            if constexpr (std::is_integral_v<decltype(source)> && std::is_integral_v<decltype(dst)>) {
                return ConvertInteger<decltype(source), decltype(dst)>;
            } else {
                return nullptr;
            }
        });
    });
}
}  // namespace

Loop FindRareCast(Dtype from, Dtype to, Round round, bool saturate)
{
    switch (Pair(from, to)) {
        case Pair(Dtype::INT16, Dtype::FLOAT16): return InMode<int16_t, Half>(round);
        case Pair(Dtype::INT32, Dtype::INT64): return InMode<int32_t, int64_t>(round);
        case Pair(Dtype::INT32, Dtype::FLOAT32): return InMode<int32_t, float>(round);
        case Pair(Dtype::INT64, Dtype::INT32): return InMode<int64_t, int32_t>(round);
        case Pair(Dtype::INT64, Dtype::FLOAT32): return InMode<int64_t, float>(round);
        case Pair(Dtype::BFLOAT16, Dtype::INT32): return InMode<Bfloat16, int32_t>(round);
        case Pair(Dtype::FLOAT32, Dtype::INT64): return InMode<float, int64_t>(round);
        case Pair(Dtype::FLOAT32, Dtype::FLOAT32): return InMode<float, float>(round);
        case Pair(Dtype::FLOAT32, Dtype::FLOAT16): return NarrowFloat<Half>(round, saturate);
        case Pair(Dtype::FLOAT32, Dtype::BFLOAT16): return NarrowFloat<Bfloat16>(round, saturate);
        case Pair(Dtype::FLOAT16, Dtype::BFLOAT16): return InMode<Half, Bfloat16>(round);
        case Pair(Dtype::BFLOAT16, Dtype::FLOAT16): return InMode<Bfloat16, Half>(round);
        case Pair(Dtype::INT64, Dtype::FLOAT64): return InMode<int64_t, double>(round);
        case Pair(Dtype::FLOAT64, Dtype::FLOAT32): return InMode<double, float>(round);
        case Pair(Dtype::FLOAT64, Dtype::BFLOAT16): return InMode<double, Bfloat16>(round);
        case Pair(Dtype::FLOAT64, Dtype::INT32): return Convert<double, int32_t, Round::TRUNC, false>;
        case Pair(Dtype::FLOAT64, Dtype::INT64): return Convert<double, int64_t, Round::TRUNC, false>;
        default: return FindIntegerCast(from, to);
    }
}
}  // namespace op_sim

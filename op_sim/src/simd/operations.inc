// The formulas of the instruction table, and the functions that they use.

// In these two, NaN wins and -0 is less than 0. A branch, or std::signbit, would keep some loops scalar.
template <typename T>
bool IsNegativeFloat(T a)
{
    if constexpr (std::is_same_v<T, float>) {
        return BitCast<int32_t>(a) < 0;
    } else {
        return std::is_floating_point_v<T> && std::signbit(a);
    }
}

template <typename T>
T Larger(T a, T b)
{
    return ((a != a) | (a > b) | ((a == b) & !IsNegativeFloat(a))) != 0 ? a : b;
}

template <typename T>
T Smaller(T a, T b)
{
    return ((a != a) | (a < b) | ((a == b) & IsNegativeFloat(a))) != 0 ? a : b;
}

template <typename T>
T Rectified(T a)
{
    return a <= 0 ? T{0} : a;
}

// Integers truncate, and wrap. Huawei does not say what a division by zero gives.
template <typename T>
T Quotient(T a, T b)
{
    if constexpr (std::is_integral_v<T>) {
        const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
        return static_cast<T>(b == 0 ? ~T{0} : negates ? 0 - static_cast<uint64_t>(a) : a / b);
    } else {
        return a / b;
    }
}

// std::exp is a call for each element. This is 2^n times a series of the rest, in double and with no branch, so it
// becomes SIMD. It is within 1e-12 before it is rounded to float.
[[maybe_unused]] inline float Exponential(float a)
{
    constexpr double rounder = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
    const double x = a < -110.0F ? -110.0F : a > 90.0F ? 90.0F : a;
    const double shifted = x * M_LOG2E + rounder;
    const double r = x - (shifted - rounder) * M_LN2;
    const double r2 = r * r;
    const double r4 = r2 * r2;
    const double low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    const double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    const double high = (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800);
    const double power = BitCast<double>((BitCast<uint64_t>(shifted) + 1023) << 52);
    return static_cast<float>((low + r4 * (middle + r4 * high)) * power);
}

// Both shift in two steps, because the hardware allows a shift by the full width.
template <typename T>
T ShiftedLeft(T a, T bits)
{
    return static_cast<T>(static_cast<std::make_unsigned_t<decltype(+a)>>(a) << bits / 2 << (bits - bits / 2));
}

template <typename T>
T ShiftedRight(T a, T bits)
{
    return static_cast<T>(a >> bits / 2 >> (bits - bits / 2));
}

template <Op op>
struct Formula;

#define OP_SIM_ROW(Name, form, kind, support, cost, accuracy, ...)                                                 \
    template <>                                                                                                    \
    struct Formula<Op::Name> {                                                                                     \
        template <typename T, typename R>                                                                          \
        static T Apply([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T d, [[maybe_unused]] R round) \
        {                                                                                                          \
            return static_cast<T>(__VA_ARGS__);                                                                    \
        }                                                                                                          \
    };
#include "op_sim/instructions.def"

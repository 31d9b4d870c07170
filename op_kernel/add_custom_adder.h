// The addition itself, for each dtype. Before the Ascend 950, Add takes only half, float, int16 and int32.
//
// An adder gets the runs of a strip in order, all as vectors or all with a scalar, and then Finish.
#ifndef ADD_CUSTOM_ADDER_H
#define ADD_CUSTOM_ADDER_H

#include "add_custom_widening_adder.h"

#if __CCE_AICORE__ == 220
#include "add_custom_wrapping_adders.h"
#endif

namespace AddCustomOp {
template <typename T>
class NativeAdder {
public:
    using Lane = T;
    static constexpr uint32_t MAX_LANES = 0xFFFFFFFFU;

    __aicore__ inline void Init(TPipe &) {}
    __aicore__ inline void Finish() {}

    __aicore__ inline void AddVector(const LocalTensor<T> &z, const LocalTensor<T> &x, const LocalTensor<T> &y,
                                     uint32_t count)
    {
        Add(z, x, y, static_cast<int32_t>(count));
    }

    __aicore__ inline void AddScalar(const LocalTensor<T> &z, const LocalTensor<T> &x, T y, uint32_t count)
    {
        Adds(z, x, y, static_cast<int32_t>(count));
    }
};

template <typename T>
class Adder : public NativeAdder<T> {};
// Integers wrap on the chips that have these, and Adds takes only the signed ones.
template <>
class Adder<uint16_t> : public NativeAdder<int16_t> {};
template <>
class Adder<uint32_t> : public NativeAdder<int32_t> {};

#if __CCE_AICORE__ == 310
// A 64-bit element travels as two lanes, as on the other chips, and every run holds whole elements.
class PairAdder : public NativeAdder<int32_t> {
public:
    __aicore__ inline void AddVector(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, const LocalTensor<Lane> &y,
                                     uint32_t count)
    {
        Add(z.ReinterpretCast<int64_t>(), x.ReinterpretCast<int64_t>(), y.ReinterpretCast<int64_t>(),
            static_cast<int32_t>(count / 2));
    }
};

// Logical or: the larger byte, capped at 1.
template <>
class Adder<bool> : public NativeAdder<uint8_t> {
public:
    __aicore__ inline void AddVector(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, const LocalTensor<Lane> &y,
                                     uint32_t count)
    {
        Max(z, x, y, static_cast<int32_t>(count));
        CapAtOne(z, count);
    }

    __aicore__ inline void AddScalar(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, Lane y, uint32_t count)
    {
        Maxs(z, x, y, static_cast<int32_t>(count));
        CapAtOne(z, count);
    }

private:
    __aicore__ static inline void CapAtOne(const LocalTensor<Lane> &z, uint32_t count)
    {
        PipeBarrier<PIPE_V>();
        Mins(z, z, static_cast<Lane>(1), static_cast<int32_t>(count));
    }
};

template <>
class Adder<int8_t> : public NativeAdder<uint8_t> {};
template <>
class Adder<int64_t> : public PairAdder {};
template <>
class Adder<uint64_t> : public PairAdder {};
#else
template <>
class Adder<bool> : public WideningAdder<BoolFormat> {};
#endif

#if __CCE_AICORE__ != 220 && __CCE_AICORE__ != 310
template <>
class Adder<int8_t> : public WideningAdder<ByteFormat> {};
template <>
class Adder<uint8_t> : public WideningAdder<ByteFormat> {};
#endif

// Of the older chips, only Atlas A2 and A3 have bfloat16, shifts and an integer Add that wraps.
#if __CCE_AICORE__ == 220
struct Bfloat16Format {
    using Lane = bfloat16_t;
    using Wide = float;

    __aicore__ static inline float Widen(bfloat16_t value) { return ToFloat(value); }

    __aicore__ static inline void Narrow(const LocalTensor<bfloat16_t> &z, const LocalTensor<float> &sum,
                                         const LocalTensor<float> &, uint32_t count)
    {
        Cast(z, sum, RoundMode::CAST_RINT, count);
    }
};

template <>
class Adder<int8_t> : public BytePairAdder {};
template <>
class Adder<uint8_t> : public BytePairAdder {};
template <>
class Adder<bfloat16_t> : public WideningAdder<Bfloat16Format> {};
template <>
class Adder<int64_t> : public CarryAdder {};
template <>
class Adder<uint64_t> : public CarryAdder {};
#endif
}  // namespace AddCustomOp

#endif

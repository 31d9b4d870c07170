// The addition itself, for each dtype. Before the Ascend 950, Add takes only half, float, int16 and int32.
#ifndef ADD_CUSTOM_ADDER_H
#define ADD_CUSTOM_ADDER_H

#include "add_custom_common.h"

namespace AddCustomOp {
// The bit operations take only 16-bit lanes.
template <typename T>
__aicore__ inline LocalTensor<uint16_t> Words(const LocalTensor<T> &tensor)
{
    return tensor.template ReinterpretCast<uint16_t>();
}

template <typename T>
class NativeAdder {
public:
    using Lane = T;
    static constexpr uint32_t MAX_LANES = 0xFFFFFFFFU;

    __aicore__ inline void Init(TPipe &) {}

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

// Adds in a wider type. `Format` widens a scalar and brings the sum back.
template <typename Format>
class WideningAdder {
public:
    using Lane = typename Format::Lane;
    using Wide = typename Format::Wide;
    static constexpr uint32_t MAX_LANES = ADDER_SCRATCH_BYTES / 2 / sizeof(Wide);

    __aicore__ inline void Init(TPipe &pipe)
    {
        pipe.InitBuffer(scratch_, ADDER_SCRATCH_BYTES);
        sum_ = scratch_.template Get<Wide>();
        other_ = sum_[MAX_LANES];
    }

    __aicore__ inline void AddVector(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, const LocalTensor<Lane> &y,
                                     uint32_t count)
    {
        Cast(sum_, x, RoundMode::CAST_NONE, count);
        Cast(other_, y, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
        Add(sum_, sum_, other_, static_cast<int32_t>(count));
        Narrow(z, count);
    }

    __aicore__ inline void AddScalar(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, Lane y, uint32_t count)
    {
        Cast(sum_, x, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
        Adds(sum_, sum_, Format::Widen(y), static_cast<int32_t>(count));
        Narrow(z, count);
    }

private:
    __aicore__ inline void Narrow(const LocalTensor<Lane> &z, uint32_t count)
    {
        PipeBarrier<PIPE_V>();
        Format::Narrow(z, sum_, other_, count);
        PipeBarrier<PIPE_V>();
    }

    TBuf<TPosition::VECCALC> scratch_;
    LocalTensor<Wide> sum_;
    LocalTensor<Wide> other_;
};

// Narrowing casts saturate, so the sum is masked to a byte first. No step overflows, so bytes wrap in either
// saturation mode.
struct ByteFormat {
    using Lane = uint8_t;
    using Wide = half;

    // The scalar unit converts only signed integers to floats.
    __aicore__ static inline half Widen(uint8_t value)
    {
        return static_cast<half>(static_cast<float>(static_cast<int32_t>(value)));
    }

    __aicore__ static inline void Narrow(const LocalTensor<uint8_t> &z, const LocalTensor<half> &sum,
                                         const LocalTensor<half> &spare, uint32_t count)
    {
        const LocalTensor<int16_t> bits = spare.ReinterpretCast<int16_t>();
        const LocalTensor<int16_t> mask = sum.ReinterpretCast<int16_t>();
        Cast(bits, sum, RoundMode::CAST_RINT, count);
        PipeBarrier<PIPE_V>();
        Duplicate(mask, static_cast<int16_t>(0xFF), static_cast<int32_t>(count));
        PipeBarrier<PIPE_V>();
        And(bits, bits, mask, static_cast<int32_t>(count));
        PipeBarrier<PIPE_V>();
        Cast(sum, bits, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
        Cast(z, sum, RoundMode::CAST_NONE, count);
    }
};

// Logical or. As in NumPy, any byte but 0 is true, and the result is 0 or 1.
struct BoolFormat : ByteFormat {
    __aicore__ static inline void Narrow(const LocalTensor<uint8_t> &z, const LocalTensor<half> &sum,
                                         const LocalTensor<half> &spare, uint32_t count)
    {
        Mins(spare, sum, static_cast<half>(1.0f), static_cast<int32_t>(count));
        PipeBarrier<PIPE_V>();
        Cast(z, spare, RoundMode::CAST_NONE, count);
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

// Adds the 32-bit halves apart, then each low half's carry to its high half.
class CarryAdder {
public:
    using Lane = int32_t;
    static constexpr uint32_t MAX_LANES = ADDER_SCRATCH_BYTES / 4 / sizeof(Lane);

    __aicore__ inline void Init(TPipe &pipe)
    {
        pipe.InitBuffer(scratch_, ADDER_SCRATCH_BYTES);
        carries_ = scratch_.Get<int32_t>();
        spare_ = carries_[2 * MAX_LANES];
        moves_ = carries_[3 * MAX_LANES];
        // A high half fetches the carry before it; a low half fetches one of the zeros after the carries.
        Duplicate(carries_[MAX_LANES], 0, static_cast<int32_t>(MAX_LANES));
        for (uint32_t low = 0; low < TABLE_SEED_LANES; low += 2) {
            moves_.SetValue(low, static_cast<int32_t>((MAX_LANES + low) * sizeof(Lane)));
            moves_.SetValue(low + 1, static_cast<int32_t>(low * sizeof(Lane)));
        }
        ExtendTable(moves_, MAX_LANES, static_cast<int32_t>(BLOCK_BYTES));
    }

    __aicore__ inline void AddVector(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, const LocalTensor<Lane> &y,
                                     uint32_t count)
    {
        const int32_t lanes = static_cast<int32_t>(count);
        const int32_t words = 2 * lanes;
        // The carry is the top bit of ((x | y) & ~sum) | (x & y).
        Add(z, x, y, lanes);
        Or(Words(carries_), Words(x), Words(y), words);
        PipeBarrier<PIPE_V>();
        Not(Words(spare_), Words(z), words);
        PipeBarrier<PIPE_V>();
        And(Words(carries_), Words(carries_), Words(spare_), words);
        PipeBarrier<PIPE_V>();
        And(Words(spare_), Words(x), Words(y), words);
        PipeBarrier<PIPE_V>();
        Or(Words(carries_), Words(carries_), Words(spare_), words);
        PipeBarrier<PIPE_V>();
        ShiftRight(carries_.ReinterpretCast<uint32_t>(), carries_.ReinterpretCast<uint32_t>(), 31U, lanes);
        PipeBarrier<PIPE_V>();
        Gather(spare_, carries_, moves_.ReinterpretCast<uint32_t>(), 0, count);
        PipeBarrier<PIPE_V>();
        Add(z, z, spare_, lanes);
    }

private:
    TBuf<TPosition::VECCALC> scratch_;
    LocalTensor<Lane> carries_;
    LocalTensor<Lane> spare_;
    LocalTensor<Lane> moves_;
};

template <>
class Adder<bfloat16_t> : public WideningAdder<Bfloat16Format> {};
template <>
class Adder<int64_t> : public CarryAdder {};
template <>
class Adder<uint64_t> : public CarryAdder {};
#endif
}  // namespace AddCustomOp

#endif

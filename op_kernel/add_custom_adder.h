// The addition itself, for each dtype. Before the Ascend 950, Add takes only half, float, int16 and int32.
#ifndef ADD_CUSTOM_ADDER_H
#define ADD_CUSTOM_ADDER_H

#include "add_custom_common.h"

namespace AddCustomOp {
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
template <typename Format, uint32_t SCRATCH_BYTES = ADDER_SCRATCH_BYTES>
class WideningAdder {
public:
    using Lane = typename Format::Lane;
    using Wide = typename Format::Wide;
    static constexpr uint32_t MAX_LANES = SCRATCH_BYTES / 2 / sizeof(Wide);

    __aicore__ inline void Init(TPipe &pipe)
    {
        pipe.InitBuffer(scratch_, SCRATCH_BYTES);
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

// Two temporaries and a constant. Neighbours are an odd multiple of 256 bytes apart, and so share no bank group.
template <typename Lane>
struct MaskedScratch {
    static constexpr uint32_t BYTES = 10240;
    static constexpr uint32_t PITCH = BYTES + BANK_GAP_BYTES;
    static constexpr uint32_t SPARE_BYTES = ADDER_SCRATCH_BYTES - 3 * PITCH;

    __aicore__ inline void Init(TPipe &pipe)
    {
        pipe.InitBuffer(buffer, 3 * PITCH);
        a = buffer.template Get<Lane>();
        b = a[PITCH / sizeof(Lane)];
        mask = b[PITCH / sizeof(Lane)];
    }

    TBuf<TPosition::VECCALC> buffer;
    LocalTensor<Lane> a;
    LocalTensor<Lane> b;
    LocalTensor<Lane> mask;
};

// Adds two bytes in each 16-bit lane, and then takes back what the low one carried into the high one.
class BytePairAdder {
public:
    using Lane = uint8_t;
    using Scratch = MaskedScratch<int16_t>;
    static constexpr uint32_t MAX_LANES = Scratch::BYTES;

    __aicore__ inline void Init(TPipe &pipe)
    {
        scratch_.Init(pipe);
        odd_.Init(pipe);
        Duplicate(scratch_.mask, HIGH_BYTE, static_cast<int32_t>(MAX_LANES / 2));
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void AddVector(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, const LocalTensor<Lane> &y,
                                     uint32_t count)
    {
        const uint32_t paired = Paired(count);
        const int32_t pairs = static_cast<int32_t>(paired / 2);
        if (paired != 0) {
            Add(Pairs(z), Pairs(x), Pairs(y), pairs);
            Or(scratch_.a, Pairs(x), scratch_.mask, pairs);
            PipeBarrier<PIPE_V>();
            Or(scratch_.b, Pairs(z), scratch_.mask, pairs);
            PipeBarrier<PIPE_V>();
            // The sum's low byte is below x's just if it carried.
            Sub(scratch_.b, scratch_.b, scratch_.a, pairs);
            Correct(z, pairs);
        }
        if (paired != count) {
            odd_.AddVector(z[paired], x[paired], y[paired], count - paired);
        }
    }

    __aicore__ inline void AddScalar(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, Lane y, uint32_t count)
    {
        const uint32_t paired = Paired(count);
        const int32_t pairs = static_cast<int32_t>(paired / 2);
        if (paired != 0) {
            Adds(Pairs(z), Pairs(x), static_cast<int16_t>(y * 0x0101), pairs);
            PipeBarrier<PIPE_V>();
            Or(scratch_.a, Pairs(z), scratch_.mask, pairs);
            PipeBarrier<PIPE_V>();
            Adds(scratch_.b, scratch_.a, static_cast<int16_t>(-HIGH_BYTE - y), pairs);
            Correct(z, pairs);
        }
        if (paired != count) {
            odd_.AddScalar(z[paired], x[paired], y, count - paired);
        }
    }

private:
    static constexpr int16_t HIGH_BYTE = -256;

    // The last byte of an odd count shares its lane with one that nothing wrote, so its block is added apart.
    __aicore__ static inline uint32_t Paired(uint32_t count)
    {
        return count % 2 == 0 ? count : count - count % BLOCK_BYTES;
    }

    __aicore__ static inline LocalTensor<int16_t> Pairs(const LocalTensor<Lane> &bytes)
    {
        return bytes.ReinterpretCast<int16_t>();
    }

    // The high bytes of `b` are -1 where the low byte carried, and 0 elsewhere.
    __aicore__ inline void Correct(const LocalTensor<Lane> &z, int32_t pairs)
    {
        PipeBarrier<PIPE_V>();
        And(scratch_.a, scratch_.b, scratch_.mask, pairs);
        PipeBarrier<PIPE_V>();
        Add(Pairs(z), Pairs(z), scratch_.a, pairs);
        PipeBarrier<PIPE_V>();
    }

    Scratch scratch_;
    WideningAdder<ByteFormat, Scratch::SPARE_BYTES> odd_;
};

// Adds the 32-bit halves apart, then each low half's carry to its high half. The carry crosses from one lane to the
// next as the sign of an int32 that is cast to int64, since Gather takes 13 times as long as a Cast.
class CarryAdder {
public:
    using Lane = int32_t;
    using Scratch = MaskedScratch<Lane>;
    static constexpr uint32_t MAX_LANES = Scratch::BYTES / sizeof(Lane);

    // The mask has every bit of an element but the top one of its low half.
    __aicore__ inline void Init(TPipe &pipe)
    {
        scratch_.Init(pipe);
        for (uint32_t low = 0; low < TABLE_SEED_LANES; low += 2) {
            scratch_.mask.SetValue(low, 0x7FFFFFFF);
            scratch_.mask.SetValue(low + 1, -1);
        }
        ExtendTable(scratch_.mask, MAX_LANES, 0);
    }

    __aicore__ inline void AddVector(const LocalTensor<Lane> &z, const LocalTensor<Lane> &x, const LocalTensor<Lane> &y,
                                     uint32_t count)
    {
        const LocalTensor<Lane> &a = scratch_.a;
        const LocalTensor<Lane> &b = scratch_.b;
        const int32_t lanes = static_cast<int32_t>(count);
        // As x + y is 2 (x & y) + (x ^ y), (sum >> 1) - (x & y) is (x ^ y) >> 1 with the carry as its top bit.
        Add(z, x, y, lanes);
        And(Words(a), Words(x), Words(y), 2 * lanes);
        PipeBarrier<PIPE_V>();
        ShiftRight(b.ReinterpretCast<uint32_t>(), z.ReinterpretCast<uint32_t>(), 1U, lanes);
        PipeBarrier<PIPE_V>();
        Sub(b, b, a, lanes);
        PipeBarrier<PIPE_V>();
        // Each element becomes -1 if it carried. If not, it is below the least int32, and saturates to that.
        Or(Words(a), Words(b), Words(scratch_.mask), 2 * lanes);
        PipeBarrier<PIPE_V>();
        Cast(b, a.ReinterpretCast<int64_t>(), RoundMode::CAST_NONE, count / 2);
        PipeBarrier<PIPE_V>();
        ShiftLeft(a, b, 31, lanes / 2);
        PipeBarrier<PIPE_V>();
        Cast(b.ReinterpretCast<int64_t>(), a, RoundMode::CAST_NONE, count / 2);
        PipeBarrier<PIPE_V>();
        // That leaves -1 in the high halves that get a carry, and 0 in all other lanes.
        And(Words(a), Words(b), Words(scratch_.mask), 2 * lanes);
        PipeBarrier<PIPE_V>();
        Sub(z, z, a, lanes);
        PipeBarrier<PIPE_V>();
    }

private:
    // The bit operations take only 16-bit lanes.
    __aicore__ static inline LocalTensor<uint16_t> Words(const LocalTensor<Lane> &tensor)
    {
        return tensor.ReinterpretCast<uint16_t>();
    }

    Scratch scratch_;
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

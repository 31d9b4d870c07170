// The recipes for 8 and 64 bits on Atlas A2 and A3, whose integer Add wraps.
#ifndef ADD_CUSTOM_WRAPPING_ADDERS_H
#define ADD_CUSTOM_WRAPPING_ADDERS_H

#include "add_custom_widening_adder.h"

namespace AddCustomOp {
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
        if (batch_.count + paired > MAX_LANES) {
            Finish();
        }
        if (paired != 0) {
            Add(Pairs(z), Pairs(x), Pairs(y), pairs);
            Or(scratch_.a[batch_.Append(z, paired) / 2], Pairs(x), scratch_.mask, pairs);
        }
        if (paired != count) {
            odd_.AddVector(z[paired], x[paired], y[paired], count - paired);
            odd_.Finish();
        }
    }

    __aicore__ inline void Finish()
    {
        if (const int32_t pairs = static_cast<int32_t>(batch_.count / 2); pairs != 0) {
            PipeBarrier<PIPE_V>();
            Or(scratch_.b, Pairs(batch_.z), scratch_.mask, pairs);
            PipeBarrier<PIPE_V>();
            // The sum's low byte is below x's just if it carried.
            Sub(scratch_.b, scratch_.b, scratch_.a, pairs);
            Correct(batch_.z, pairs);
            batch_.count = 0;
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
    Batch<Lane> batch_;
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
        if (batch_.count + count > MAX_LANES) {
            Finish();
        }
        Add(z, x, y, static_cast<int32_t>(count));
        And(Words(scratch_.a[batch_.Append(z, count)]), Words(x), Words(y), static_cast<int32_t>(2 * count));
    }

    __aicore__ inline void Finish()
    {
        if (batch_.count != 0) {
            AddCarries(batch_.z, batch_.count);
            batch_.count = 0;
        }
    }

private:
    // `z` holds the sums of the halves, and `a` holds x & y.
    __aicore__ inline void AddCarries(const LocalTensor<Lane> &z, uint32_t count)
    {
        const LocalTensor<Lane> &a = scratch_.a;
        const LocalTensor<Lane> &b = scratch_.b;
        const int32_t lanes = static_cast<int32_t>(count);
        // As x + y is 2 (x & y) + (x ^ y), (sum >> 1) - (x & y) is (x ^ y) >> 1 with the carry as its top bit.
        PipeBarrier<PIPE_V>();
        ShiftRight(Unsigned(b), Unsigned(z), 1U, lanes);
        PipeBarrier<PIPE_V>();
        Sub(b, b, a, lanes);
        PipeBarrier<PIPE_V>();
        // Each element becomes -1 if it carried. If not, it is below the least int32, and saturates to that.
        Or(Words(a), Words(b), Words(scratch_.mask), 2 * lanes);
        PipeBarrier<PIPE_V>();
        Cast(b, a.ReinterpretCast<int64_t>(), RoundMode::CAST_NONE, count / 2);
        PipeBarrier<PIPE_V>();
        ShiftLeft(Unsigned(a), Unsigned(b), 31U, lanes / 2);
        PipeBarrier<PIPE_V>();
        Cast(b.ReinterpretCast<int64_t>(), a, RoundMode::CAST_NONE, count / 2);
        PipeBarrier<PIPE_V>();
        // That leaves -1 in the high halves that get a carry, and 0 in all other lanes.
        And(Words(a), Words(b), Words(scratch_.mask), 2 * lanes);
        PipeBarrier<PIPE_V>();
        Sub(z, z, a, lanes);
        PipeBarrier<PIPE_V>();
    }

    // By the manual, a signed shift keeps the sign in either direction.
    __aicore__ static inline LocalTensor<uint32_t> Unsigned(const LocalTensor<Lane> &tensor)
    {
        return tensor.ReinterpretCast<uint32_t>();
    }

    // The bit operations take only 16-bit lanes.
    __aicore__ static inline LocalTensor<uint16_t> Words(const LocalTensor<Lane> &tensor)
    {
        return tensor.ReinterpretCast<uint16_t>();
    }

    Scratch scratch_;
    Batch<Lane> batch_;
};
}  // namespace AddCustomOp

#endif

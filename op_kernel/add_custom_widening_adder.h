// The recipes that add in a wider type, and so never overflow.
#ifndef ADD_CUSTOM_WIDENING_ADDER_H
#define ADD_CUSTOM_WIDENING_ADDER_H

#include "add_custom_common.h"

namespace AddCustomOp {
// Consecutive runs whose sums are only begun. A call is slow to start, so short rows share all but those that read
// them.
template <typename Lane>
struct Batch {
    // Returns the run's first lane in the batch.
    __aicore__ inline uint32_t Append(const LocalTensor<Lane> &run, uint32_t lanes)
    {
        if (count == 0) {
            z = run;
        }
        count += lanes;
        return count - lanes;
    }

    LocalTensor<Lane> z;
    uint32_t count = 0;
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
        if (batch_.count + count > MAX_LANES) {
            Finish();
        }
        const uint32_t at = batch_.Append(z, count);
        Cast(sum_[at], x, RoundMode::CAST_NONE, count);
        Cast(other_[at], y, RoundMode::CAST_NONE, count);
    }

    __aicore__ inline void Finish()
    {
        if (batch_.count != 0) {
            PipeBarrier<PIPE_V>();
            Add(sum_, sum_, other_, static_cast<int32_t>(batch_.count));
            Narrow(batch_.z, batch_.count);
            batch_.count = 0;
        }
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
    Batch<Lane> batch_;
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
}  // namespace AddCustomOp

#endif

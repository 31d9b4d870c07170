// Mixed precision: turns the 16-bit operand into floats, so that all later steps see one dtype.
#ifndef ADD_CUSTOM_WIDENER_H
#define ADD_CUSTOM_WIDENER_H

#include <type_traits>

#include "add_custom_common.h"

namespace AddCustomOp {
// Two narrow buffers and this wide one take the room of two wide ones, so tiling treats the operand as float.
template <typename Lane, typename Stored>
class Widener {
public:
    static_assert(BUFFER_NUM * sizeof(Stored) + sizeof(Lane) == BUFFER_NUM * sizeof(Lane), "tiling counts on this");

    __aicore__ inline void Init(TPipe &pipe, uint32_t lanes) { pipe.InitBuffer(wide_, lanes * sizeof(Lane)); }

    __aicore__ inline LocalTensor<Lane> Widen(const LocalTensor<Stored> &narrow, uint32_t count)
    {
        const LocalTensor<Lane> wide = wide_.template Get<Lane>();
        PipeBarrier<PIPE_V>();
        Cast(wide, narrow, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
        return wide;
    }

    __aicore__ inline Lane Widen(Stored value) const
    {
        if constexpr (std::is_same<Stored, half>::value) {
            return static_cast<Lane>(value);
        } else {
            return ToFloat(value);
        }
    }

private:
    TBuf<TPosition::VECCALC> wide_;
};

template <typename Lane>
class Widener<Lane, Lane> {
public:
    __aicore__ inline void Init(TPipe &, uint32_t) {}
    __aicore__ inline const LocalTensor<Lane> &Widen(const LocalTensor<Lane> &lanes, uint32_t) { return lanes; }
    __aicore__ inline Lane Widen(Lane value) const { return value; }
};
}  // namespace AddCustomOp

#endif

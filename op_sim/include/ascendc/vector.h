// Vector calls. Each has a count form and a strided form, whose mask is a count or a pair of bit maps.
#pragma once

#include "ascendc/tensors.h"

namespace AscendC {
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };

struct BinaryRepeatParams {
    BinaryRepeatParams() = default;
    BinaryRepeatParams(op_sim::Field<uint8_t> dstBlk, op_sim::Field<uint8_t> src0Blk, op_sim::Field<uint8_t> src1Blk,
                       op_sim::Field<uint8_t> dstRep, op_sim::Field<uint8_t> src0Rep, op_sim::Field<uint8_t> src1Rep)
        : dstBlkStride(dstBlk),
          src0BlkStride(src0Blk),
          src1BlkStride(src1Blk),
          dstRepStride(dstRep),
          src0RepStride(src0Rep),
          src1RepStride(src1Rep)
    {
    }

    op_sim::Field<uint8_t> dstBlkStride = 1;
    op_sim::Field<uint8_t> src0BlkStride = 1;
    op_sim::Field<uint8_t> src1BlkStride = 1;
    op_sim::Field<uint8_t> dstRepStride = 8;
    op_sim::Field<uint8_t> src0RepStride = 8;
    op_sim::Field<uint8_t> src1RepStride = 8;
};

struct UnaryRepeatParams {
    UnaryRepeatParams() = default;
    UnaryRepeatParams(op_sim::Field<uint16_t> dstBlk, op_sim::Field<uint16_t> srcBlk, op_sim::Field<uint8_t> dstRep,
                      op_sim::Field<uint8_t> srcRep)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep)
    {
    }

    op_sim::Field<uint16_t> dstBlkStride = 1;
    op_sim::Field<uint16_t> srcBlkStride = 1;
    op_sim::Field<uint8_t> dstRepStride = 8;
    op_sim::Field<uint8_t> srcRepStride = 8;
};

namespace Detail {
using RepeatTimes = op_sim::Field<uint8_t>;

struct Mask {
    Mask(uint64_t count) : bitwise(false), words{count, 0} {}
    Mask(uint64_t *bits) : bitwise(true), words{bits[0], bits[1]} {}

    bool bitwise;
    uint64_t words[2];
};

inline op_sim::Repeats Strided(Mask mask, RepeatTimes times, const BinaryRepeatParams &params, op_sim::Site site)
{
    using op_sim::Fit;
    return {mask.bitwise,
            {mask.words[0], mask.words[1]},
            Fit(times, "repeatTimes", site),
            {Fit(params.dstBlkStride, "dstBlkStride", site), Fit(params.src0BlkStride, "src0BlkStride", site),
             Fit(params.src1BlkStride, "src1BlkStride", site)},
            {Fit(params.dstRepStride, "dstRepStride", site), Fit(params.src0RepStride, "src0RepStride", site),
             Fit(params.src1RepStride, "src1RepStride", site)}};
}

inline op_sim::Repeats Strided(Mask mask, RepeatTimes times, const UnaryRepeatParams &params, op_sim::Site site)
{
    using op_sim::Fit;
    return {mask.bitwise,
            {mask.words[0], mask.words[1]},
            Fit(times, "repeatTimes", site),
            {Fit(params.dstBlkStride, "dstBlkStride", site), Fit(params.srcBlkStride, "srcBlkStride", site), 0},
            {Fit(params.dstRepStride, "dstRepStride", site), Fit(params.srcRepStride, "srcRepStride", site), 0}};
}

template <typename D, typename... S>
op_sim::VectorCall Call(op_sim::Op op, op_sim::Site site, uint64_t scalar, const LocalTensor<D> &dst,
                        const LocalTensor<S> &...sources)
{
    return {op,
            site,
            {&Views::Of(dst), op_sim::DtypeOf<D>()},
            sizeof...(S),
            {op_sim::VectorOperand{&Views::Of(sources), op_sim::DtypeOf<S>()}...},
            scalar,
            op_sim::Round::NONE};
}

template <typename D, typename S>
op_sim::VectorCall CastCall(op_sim::Site site, const LocalTensor<D> &dst, const LocalTensor<S> &src, RoundMode mode)
{
    op_sim::VectorCall call = Call(op_sim::Op::CAST, site, 0, dst, src);
    call.round = static_cast<op_sim::Round>(mode);
    return call;
}
}  // namespace Detail

#define OP_SIM_UNPACK(...) __VA_ARGS__
#define OP_SIM_VECTOR(Name, OP, Params, operands, arguments)                                                         \
    template <typename T>                                                                                            \
    void Name(const LocalTensor<T> &dst, OP_SIM_UNPACK operands, const int32_t &count, OP_SIM_SITE)                  \
    {                                                                                                                \
        op_sim::device::RunVector(Detail::Call(op_sim::Op::OP, site, OP_SIM_UNPACK arguments), count);               \
    }                                                                                                                \
    template <typename T>                                                                                            \
    void Name(const LocalTensor<T> &dst, OP_SIM_UNPACK operands, Detail::Mask mask, Detail::RepeatTimes repeatTimes, \
              const Params &params, OP_SIM_SITE)                                                                     \
    {                                                                                                                \
        op_sim::device::RunVector(Detail::Call(op_sim::Op::OP, site, OP_SIM_UNPACK arguments),                       \
                                  Detail::Strided(mask, repeatTimes, params, site));                                 \
    }
#define OP_SIM_BINARY(Name, OP)                                                                           \
    OP_SIM_VECTOR(Name, OP, BinaryRepeatParams, (const LocalTensor<T> &src0, const LocalTensor<T> &src1), \
                  (0, dst, src0, src1))
#define OP_SIM_WITH_SCALAR(Name, OP)                                                         \
    OP_SIM_VECTOR(Name, OP, UnaryRepeatParams, (const LocalTensor<T> &src, const T &scalar), \
                  (op_sim::ScalarBits(scalar), dst, src))
#define OP_SIM_UNARY(Name, OP) OP_SIM_VECTOR(Name, OP, UnaryRepeatParams, (const LocalTensor<T> &src), (0, dst, src))

OP_SIM_BINARY(Add, ADD)
OP_SIM_BINARY(Sub, SUB)
OP_SIM_BINARY(Mul, MUL)
OP_SIM_BINARY(Div, DIV)
OP_SIM_BINARY(Max, MAX)
OP_SIM_BINARY(Min, MIN)
OP_SIM_BINARY(And, AND)
OP_SIM_BINARY(Or, OR)
OP_SIM_WITH_SCALAR(Adds, ADDS)
OP_SIM_WITH_SCALAR(Muls, MULS)
OP_SIM_WITH_SCALAR(Maxs, MAXS)
OP_SIM_WITH_SCALAR(Mins, MINS)
OP_SIM_WITH_SCALAR(LeakyRelu, LEAKY_RELU)
OP_SIM_WITH_SCALAR(ShiftLeft, SHIFT_LEFT)
OP_SIM_WITH_SCALAR(ShiftRight, SHIFT_RIGHT)
OP_SIM_UNARY(Not, NOT)
OP_SIM_UNARY(Abs, ABS)
OP_SIM_UNARY(Relu, RELU)
OP_SIM_UNARY(Exp, EXP)
OP_SIM_UNARY(Ln, LN)
OP_SIM_UNARY(Sqrt, SQRT)
OP_SIM_UNARY(Rsqrt, RSQRT)
OP_SIM_UNARY(Reciprocal, RECIPROCAL)

template <typename T>
void Duplicate(const LocalTensor<T> &dst, const T &scalar, const int32_t &count, OP_SIM_SITE)
{
    op_sim::device::RunVector(Detail::Call(op_sim::Op::DUPLICATE, site, op_sim::ScalarBits(scalar), dst), count);
}

template <typename T>
void Duplicate(const LocalTensor<T> &dst, const T &scalar, Detail::Mask mask, Detail::RepeatTimes repeatTimes,
               op_sim::Field<uint16_t> dstBlockStride, op_sim::Field<uint8_t> dstRepeatStride, OP_SIM_SITE)
{
    op_sim::device::RunVector(
        Detail::Call(op_sim::Op::DUPLICATE, site, op_sim::ScalarBits(scalar), dst),
        Detail::Strided(mask, repeatTimes, UnaryRepeatParams(dstBlockStride, 0, dstRepeatStride, 0), site));
}

template <typename D, typename S>
void Cast(const LocalTensor<D> &dst, const LocalTensor<S> &src, const RoundMode &mode, uint32_t count, OP_SIM_SITE)
{
    op_sim::device::RunVector(Detail::CastCall(site, dst, src, mode), count);
}

template <typename D, typename S>
void Cast(const LocalTensor<D> &dst, const LocalTensor<S> &src, const RoundMode &mode, Detail::Mask mask,
          Detail::RepeatTimes repeatTimes, const UnaryRepeatParams &params, OP_SIM_SITE)
{
    op_sim::device::RunVector(Detail::CastCall(site, dst, src, mode), Detail::Strided(mask, repeatTimes, params, site));
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint32_t> &offsets,
            uint32_t srcBaseAddr, uint32_t count, OP_SIM_SITE)
{
    op_sim::device::RunGather(Detail::Call(op_sim::Op::GATHER, site, 0, dst, src, offsets), srcBaseAddr, count);
}
}  // namespace AscendC

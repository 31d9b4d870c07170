// Runs the one call that an attribute chooses, on one tile. z starts as y, so that what a call leaves alone shows.
#include "instructions_tiling.h"
#include "kernel_operator.h"

using namespace AscendC;
using T = DTYPE_X;

// The tests read these names.
enum Instruction : uint32_t {
    SUB,
    MUL,
    DIV,
    MAX,
    MIN,
    ADDS,
    MULS,
    MAXS,
    MINS,
    LEAKY_RELU,
    ABS,
    RELU,
    EXP,
    LN,
    SQRT,
    RSQRT,
    RECIPROCAL,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    DUPLICATE,
    DATA_COPY,
    COMPARE,
    COMPARE_SCALAR,
    SELECT_0,
    SELECT_1,
    SELECT_2,
    PRINT
};

#define RUN(Name, params, ...) (strided ? Name(__VA_ARGS__, mask, repeats, params) : Name(__VA_ARGS__, count))

// The strided forms read every second repeat of the sources, and leave out some lanes.
__aicore__ inline void Compute(const LocalTensor<T> &z, const LocalTensor<T> &x, const LocalTensor<T> &y,
                               const InstructionsTiling &tiling)
{
    constexpr uint32_t lanes = ONE_REPEAT_BYTE_SIZE / sizeof(T);
    constexpr uint64_t pattern = 0x7D7D7D7D7D7D7D7D;
    const bool strided = tiling.strided != 0;
    const uint32_t count = tiling.count;
    const uint32_t repeats = count / lanes / 2;
    const bool compares = tiling.instruction == COMPARE || tiling.instruction == COMPARE_SCALAR;
    const uint64_t word = compares ? UINT64_MAX : pattern;
    uint64_t mask[2] = {word, lanes > 64 ? word : 0};
    const BinaryRepeatParams binary(1, 1, 1, 8, 16, 16);
    const UnaryRepeatParams unary(1, 1, 8, 16);
    const T scalar = 3;
    const auto mode = static_cast<CMPMODE>(tiling.comparison);
    const LocalTensor<uint8_t> result = z.ReinterpretCast<uint8_t>();
    const LocalTensor<uint8_t> bits = x.ReinterpretCast<uint8_t>();
    const DataCopyParams bursts(repeats, 8, 8, 0);
    switch (tiling.instruction) {
        case SUB: return RUN(Sub, binary, z, x, y);
        case MUL: return RUN(Mul, binary, z, x, y);
        case DIV: return RUN(Div, binary, z, x, y);
        case MAX: return RUN(Max, binary, z, x, y);
        case MIN: return RUN(Min, binary, z, x, y);
        case ADDS: return RUN(Adds, unary, z, x, scalar);
        case MULS: return RUN(Muls, unary, z, x, scalar);
        case MAXS: return RUN(Maxs, unary, z, x, scalar);
        case MINS: return RUN(Mins, unary, z, x, scalar);
        case LEAKY_RELU: return RUN(LeakyRelu, unary, z, x, scalar);
        case ABS: return RUN(Abs, unary, z, x);
        case RELU: return RUN(Relu, unary, z, x);
        case EXP: return RUN(Exp, unary, z, x);
        case LN: return RUN(Ln, unary, z, x);
        case SQRT: return RUN(Sqrt, unary, z, x);
        case RECIPROCAL: return RUN(Reciprocal, unary, z, x);
        case RSQRT: return RUN(Rsqrt, unary, z, x);
        case SHIFT_LEFT: return RUN(ShiftLeft, unary, z, x, scalar);
        case SHIFT_RIGHT: return RUN(ShiftRight, unary, z, x, scalar);
        case DUPLICATE: return strided ? Duplicate(z, scalar, mask, repeats, 1, 8) : Duplicate(z, scalar, count);
        case DATA_COPY: return strided ? DataCopy(z, x, bursts) : DataCopy(z, x, count);
        case COMPARE: return RUN(Compare, binary, result, x, y, mode);
        case COMPARE_SCALAR: return RUN(CompareScalar, unary, result, x, scalar, mode);
        case SELECT_0: return RUN(Select, binary, z, bits, x, y, SELMODE::VSEL_CMPMASK_SPR);
        case SELECT_1: return RUN(Select, binary, z, bits, x, scalar, SELMODE::VSEL_TENSOR_SCALAR_MODE);
        case SELECT_2: return RUN(Select, binary, z, bits, x, y, SELMODE::VSEL_TENSOR_TENSOR_MODE);
        case PRINT: return printf("%u elements from %f\n", count, x.GetValue(0));
        default: ascendc_assert(false, "there is no instruction %u\n", tiling.instruction);
    }
}

extern "C" __global__ __aicore__ void instructions(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(InstructionsTiling);
    GET_TILING_DATA(data, tiling);
    SetSysWorkspace(workspace);
    assert(GetUserWorkspace(workspace) == workspace);
    TPipe pipe;
    GM_ADDR addresses[] = {x, y, z};
    GlobalTensor<T> global[3];
    LocalTensor<T> local[3];
    for (int i = 0; i < 3; ++i) {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, data.count * sizeof(T));
        local[i] = buffer.Get<T>();
        global[i].SetGlobalBuffer((__gm__ T *)addresses[i]);
        DataCopy(local[i], global[i == 0 ? 0 : 1], data.count);
    }
    PipeBarrier<PIPE_ALL>();
    Compute(local[2], local[0], local[1], data);
    PipeBarrier<PIPE_ALL>();
    DataCopy(global[2], local[2], data.count);
}

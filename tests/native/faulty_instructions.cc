// A race and an unwritten read through each elementwise call, and the mistakes that only masks allow.
#include "faulty_kernels.h"

using namespace bench;

namespace {
using Floats = LocalTensor<float>;
using Call = void (*)(const Floats &dst, const Floats &src);

#define CALL(...) {#__VA_ARGS__, [](const Floats &dst, const Floats &src) { BLAMED(__VA_ARGS__); }}
const std::pair<const char *, Call> CALLS[] = {
    CALL(Sub(dst, src, src, N)),
    CALL(Mul(dst, src, src, N)),
    CALL(Div(dst, src, src, N)),
    CALL(Max(dst, src, src, N)),
    CALL(Min(dst, src, src, N)),
    CALL(Maxs(dst, src, 2.0F, N)),
    CALL(Mins(dst, src, 2.0F, N)),
    CALL(LeakyRelu(dst, src, 2.0F, N)),
    CALL(Abs(dst, src, N)),
    CALL(Relu(dst, src, N)),
    CALL(Exp(dst, src, N)),
    CALL(Ln(dst, src, N)),
    CALL(Sqrt(dst, src, N)),
    CALL(Rsqrt(dst, src, N)),
    CALL(Reciprocal(dst, src, N)),
    CALL(DataCopy(dst, src, N)),
    CALL(Compare(dst.ReinterpretCast<uint8_t>(), src, src, CMPMODE::LT, N)),
    CALL(CompareScalar(dst.ReinterpretCast<uint8_t>(), src, 0.0F, CMPMODE::LT, N)),
};
Call g_call;

constexpr SELMODE TENSORS = SELMODE::VSEL_TENSOR_TENSOR_MODE;

// A mask whose every 16 bits are `pattern`.
LocalTensor<uint16_t> Bits(Rig &rig, uint16_t pattern)
{
    const auto bits = Scratch<uint16_t>(rig.pipe, 16);
    Duplicate(bits, pattern, 16);
    return bits;
}

void Store(const Gm &gm, const Floats &tensor, uint32_t count = N, OP_SIM_SITE)
{
    Barrier();
    g_other = site;
    DataCopyPad(gm.Z(), tensor, DataCopyExtParams(1, count * sizeof(float), 0, 0, 0), site);
}
}  // namespace

TEST_CASE("each call races with a load, and passes on an unwritten value")
{
    for (const auto &entry : CALLS) {
        const std::string name = entry.first;
        INFO(name);
        g_call = entry.second;
        const bool twice = name.find("src, src") != std::string::npos;
        Reports("read-after-write").In(A, 0, 256).Times(twice ? 2 : 1).NoOutput().Of([](const Gm &gm, bool faulty) {
            Rig rig;
            OTHER(DataCopy(rig.a, gm.X(), N));
            Sync<HardEvent::MTE2_V>(!faulty);
            g_call(rig.b, rig.a);
        });
        Reports("uninitialised-read").In(A, 0, 256).Floats(N, 2).Of([](const Gm &gm, bool faulty) {
            Rig rig;
            Duplicate(faulty ? rig.b : rig.a, 1.0F, N);
            g_call(rig.b, rig.a);
            Store(gm, rig.b, 2);
        });
    }
}

TEST_CASE("Select races with the load of its mask, or of a source that it does not choose")
{
    Reports("read-after-write").In(A, 0, 8).NoOutput().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(DataCopy(rig.a, gm.X(), N));
        Sync<HardEvent::MTE2_V>(!faulty);
        BLAMED(Select(rig.b, rig.a.ReinterpretCast<uint8_t>(), rig.b, rig.b, TENSORS, N));
    });
    Reports("read-after-write").In(A, 0, 256).NoOutput().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(DataCopy(rig.a, gm.X(), N));
        Sync<HardEvent::MTE2_V>(!faulty);
        BLAMED(Select(rig.b, Bits(rig, 0xFFFF), rig.b, rig.a, TENSORS, N));
    });
}

TEST_CASE("an unwritten element matters only if Select chooses it")
{
    Reports("uninitialised-read").In(A, 12, 16).Floats(N, 16).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Duplicate(rig.a, 1.0F, 3);
        BLAMED(Select(rig.b, Bits(rig, faulty ? 0xF : 0x7), rig.a, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 16));
        Store(gm, rig.b, 16);
    });
}

TEST_CASE("Select's mask was never written")
{
    Reports("uninitialised-read").In(A, 0, 1).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Duplicate(rig.b, 1.0F, N);
        const auto bits = faulty ? rig.a.ReinterpretCast<uint16_t>() : Bits(rig, 1);
        BLAMED(Select(rig.b, bits, rig.b, rig.b, TENSORS, N));
        Store(gm, rig.b);
    });
}

TEST_CASE("the bits of a tail stay apart from those of the slack, through Not as well")
{
    Reports("uninitialised-read").In(A, 16, 256).Floats(N, 5).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        const auto bits = Scratch<uint16_t>(rig.pipe, 16);
        Duplicate(rig.a, 1.0F, faulty ? 4 : 5);
        Duplicate(rig.b, 1.0F, N);
        BLAMED(Compares(bits.ReinterpretCast<uint8_t>(), rig.a, 0.0F, CMPMODE::GT, N));
        Not(bits, bits, 4);
        Select(rig.b, bits, rig.b, rig.b, TENSORS, N);
        Store(gm, rig.b, 5);
    });
}

TEST_CASE("Compare's count is not whole repeats")
{
    Stops("tail-dropped").In(A, 0, 32).NoOutput().Of([](const Gm &, bool faulty) {
        Rig rig;
        BLAMED(Compare(rig.b.ReinterpretCast<uint8_t>(), rig.a, rig.a, CMPMODE::EQ, faulty ? 8 : N));
    });
}

TEST_CASE("a buffer lies in Select's scratch")
{
    Stops("ub-overflow").In("UB", 188416, 188448).NoOutput().Of([](const Gm &, bool faulty) {
        TPipe pipe;
        const Floats all = Scratch(pipe, 188448 / sizeof(float));
        BLAMED(
            Select(all, all[N].ReinterpretCast<uint8_t>(), all, all, faulty ? TENSORS : SELMODE::VSEL_CMPMASK_SPR, N));
    });
}

TEST_CASE("a queue bound from VECIN to VECOUT orders the two copies, and no vector call between them")
{
    Reports("read-after-write").In("VECCALC buffer 0 from rig:5", 0, 256).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
        rig.pipe.InitBuffer(queue, 1, N * sizeof(float), {"rig", 5});
        auto tile = queue.AllocTensor<float>();
        OTHER(DataCopy(tile, gm.X(), N));
        queue.EnQue(tile);
        tile = queue.DeQue<float>();
        DataCopy(gm.Z(), tile, N);
        if (faulty) {
            BLAMED(Abs(rig.b, tile, N));
        }
        queue.FreeTensor(tile);
    });
}

TEST_CASE("a TBuf's EnQue and DeQue order nothing, and a TQueSync does")
{
    Reports("read-after-write").In("the buffer from rig:5", 0, 256).NoOutput().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        TBuf<> buffer;
        rig.pipe.InitBuffer(buffer, N * sizeof(float), {"rig", 5});
        auto tile = buffer.AllocTensor<float>();
        OTHER(DataCopy(tile, gm.X(), N));
        buffer.EnQue(tile);
        if (!faulty) {
            TQueSync<PIPE_MTE2, PIPE_V> sync;
            sync.SetFlag(0);
            sync.WaitFlag(0);
        }
        BLAMED(Abs(rig.b, buffer.DeQue<float>(), N));
        buffer.FreeTensor(tile);
    });
}

TEST_CASE("a VECCALC queue does not order a vector call")
{
    Reports("read-after-write").In("VECCALC buffer 0 from rig:5", 0, 256).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        TQue<TPosition::VECCALC, 1> queue;
        rig.pipe.InitBuffer(queue, 1, N * sizeof(float), {"rig", 5});
        auto tile = queue.AllocTensor<float>();
        OTHER(faulty ? Duplicate(tile, 1.0F, N) : DataCopy(tile, gm.X(), N));
        queue.EnQue(tile);
        tile = queue.DeQue<float>();
        BLAMED(DataCopy(gm.Z(), tile, N));
        queue.FreeTensor(tile);
    });
}

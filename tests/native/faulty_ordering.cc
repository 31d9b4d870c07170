// Races between the pipes of one core. The host computes the right values for all of them.
#include "faulty_kernels.h"

using namespace bench;

TEST_CASE("a load into a TBuf is not waited for")
{
    Reports("read-after-write").In(A, 64, 128).NoOutput().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(DataCopy(rig.a[16], gm.X(), 16));
        Sync<HardEvent::MTE2_V>(!faulty);
        BLAMED(Adds(rig.b, rig.a, 1.0F, N));
    });
}

TEST_CASE("a flag is set before the load that it should cover")
{
    Reports("read-after-write").In(A, 0, 256).NoOutput().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        if (faulty) {
            SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        }
        OTHER(DataCopy(rig.a, gm.X(), N));
        if (!faulty) {
            SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        }
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
        BLAMED(Adds(rig.b, rig.a, 1.0F, N));
    });
}

TEST_CASE("a barrier on one pipe does not hold back another")
{
    Reports("read-after-write").In(A, 0, 256).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(Duplicate(rig.a, 1.0F, N));
        faulty ? PipeBarrier<PIPE_V>() : PipeBarrier<PIPE_ALL>();
        BLAMED(DataCopy(gm.Z(), rig.a, N));
    });
}

TEST_CASE("a VECIN queue does not order a store")
{
    Reports("read-after-write").In(IN, 0, 256).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        auto tile = rig.in.AllocTensor<float>();
        OTHER(DataCopy(tile, gm.X(), N));
        rig.in.EnQue(tile);
        tile = rig.in.DeQue<float>();
        Sync<HardEvent::MTE2_MTE3>(!faulty);
        BLAMED(DataCopy(gm.Z(), tile, N));
        rig.in.FreeTensor(tile);
    });
}

TEST_CASE("order carries through a third pipe, if the links come in turn")
{
    Reports("read-after-write").In(A, 0, 256).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(DataCopy(rig.a, gm.X(), N));
        Sync<HardEvent::V_MTE3>(faulty);
        Sync<HardEvent::MTE2_V>();
        Sync<HardEvent::V_MTE3>(!faulty);
        BLAMED(DataCopy(gm.Z(), rig.a, N));
    });
}

TEST_CASE("what the scalar pipe waits for, every pipe waits for")
{
    Reports("read-after-write").In(A, 0, 256).NoAutoSync().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(DataCopy(rig.a, gm.X(), N));
        faulty ? Sync<HardEvent::MTE2_V>() : Sync<HardEvent::MTE2_S>();
        BLAMED(DataCopy(gm.Z(), rig.a, N));
    });
}

TEST_CASE("a store is read back too early")
{
    Reports("read-after-write").In("'z'", 32, 64).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Duplicate(rig.a, 1.0F, N);
        Sync<HardEvent::V_MTE3>();
        OTHER(DataCopy(gm.Z(), rig.a, N));
        Sync<HardEvent::MTE3_MTE2>(!faulty);
        BLAMED(DataCopy(rig.b, gm.Z()[8], 8));
    });
}

TEST_CASE("the next load overwrites a tile in use")
{
    Reports("write-after-read").In(A, 0, 64).Times(3).NoOutput().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        for (uint32_t tile = 0; tile < 4; ++tile) {
            BLAMED(DataCopy(rig.a, gm.X()[tile * 16], 16));
            Sync<HardEvent::MTE2_V>();
            OTHER(Adds(rig.b[tile * 16], rig.a, 1.0F, 16));
            Sync<HardEvent::V_MTE2>(!faulty);
        }
    });
}

TEST_CASE("the next result overwrites one that is being stored")
{
    Reports("write-after-read").In(A, 0, 128).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        for (uint32_t tile = 0; tile < 2; ++tile) {
            BLAMED(Duplicate(rig.a, 1.0F, 32));
            Sync<HardEvent::V_MTE3>();
            OTHER(DataCopy(gm.Z()[tile * 32], rig.a, 32));
            Sync<HardEvent::MTE3_V>(!faulty);
        }
    });
}

TEST_CASE("two loads overlap")
{
    Reports("write-after-write").In(A, 96, 128).NoOutput().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(DataCopy(rig.a, gm.X(), 32));
        Barrier<PIPE_MTE2>(!faulty);
        BLAMED(DataCopy(rig.a[24], gm.Y(), 32));
    });
}

TEST_CASE("a stepped-back tail overlaps the store before it")
{
    const auto kernel = [](const Gm &gm, bool faulty) {
        Rig rig;
        Duplicate(rig.a, 1.0F, N);
        Sync<HardEvent::V_MTE3>();
        OTHER(DataCopy(gm.Z(), rig.a, 56));
        Barrier<PIPE_MTE3>(!faulty);
        BLAMED(DataCopy(gm.Z()[52], rig.a, 8));
    };
    Reports("write-after-write").In("'z'", 208, 224).Chip("310P3").Floats(N, 60).Of(kernel);
}

TEST_CASE("a race is still seen after many other stores")
{
    Reports("write-after-write").In("'z'", 0, 32).Floats(N, 1600).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Duplicate(rig.a, 1.0F, 8);
        Sync<HardEvent::V_MTE3>();
        for (uint32_t block = 0; block < 200; ++block) {
            OTHER(DataCopy(gm.Z()[block * 8], rig.a, 8));
        }
        Sync<HardEvent::MTE3_MTE2>();
        Barrier<PIPE_MTE3>(!faulty);
        BLAMED(DataCopy(gm.Z(), rig.a, 8));
    });
}

TEST_CASE("dependent vector calls need a barrier, unless the compiler or a 310B orders them")
{
    const auto kernel = [](const Gm &, bool faulty) {
        Rig rig;
        OTHER(Duplicate(rig.a, 1.0F, N));
        Barrier<PIPE_V>(!faulty);
        BLAMED(Adds(rig.b, rig.a, 1.0F, N));
    };
    auto expected = Reports("read-after-write").In(A, 0, 256).NoOutput().NoAutoSync();
    expected.Of(kernel);
    expected.Chip("310B4").RequireClean(kernel, true);
    expected.Chip("910B4").AutoSync().RequireClean(kernel, true);
}

TEST_CASE("GetValue needs a flag, unless the compiler adds it")
{
    const auto kernel = [](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(DataCopy(rig.a, gm.X(), N));
        Sync<HardEvent::MTE2_S>(!faulty);
        BLAMED(rig.a.GetValue(3));
    };
    auto expected = Reports("read-after-write").In(A, 12, 16).NoOutput().NoAutoSync();
    expected.Of(kernel);
    expected.AutoSync().RequireClean(kernel, true);
}

TEST_CASE("SetValue needs a flag, unless the compiler adds it")
{
    const auto kernel = [](const Gm &, bool faulty) {
        Rig rig;
        OTHER(rig.a.SetValue(1, 1.0F));
        Sync<HardEvent::S_V>(!faulty);
        BLAMED(Adds(rig.b, rig.a, 1.0F, 8));
    };
    auto expected = Reports("read-after-write").In(A, 4, 8).NoOutput().NoAutoSync();
    expected.Of(kernel);
    expected.AutoSync().RequireClean(kernel, true);
}

TEST_CASE("strided calls race only on the blocks that they touch")
{
    Reports("write-after-write").In(A, 64, 96).NoOutput().Of([](const Gm &gm, bool faulty) {
        Rig rig;
        OTHER(Duplicate(rig.a, 1.0F, 32, 1, 2, 8));
        BLAMED(DataCopy(rig.a[faulty ? 16 : 8], gm.X(), 8));
    });
}

// Barriers and atomic stores, and the reductions that usually come with them.
#include "faulty_kernels.h"

using namespace bench;

namespace {
void Fill(const LocalTensor<float> &tensor)
{
    Duplicate(tensor, static_cast<float>(GetBlockIdx() + 1), N);
    Barrier();
}
}  // namespace

TEST_CASE("a core loads what another stores, with no barrier between")
{
    Reports("core-race").In("'z'", 0, 128).OnCore(1, 0).Cores(2).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Fill(rig.a);
        OTHER(DataCopy(gm.Z()[GetBlockIdx() * 32], rig.a, 32));
        faulty ? Barrier() : SyncAll();
        BLAMED(DataCopy(rig.b, gm.Z(), 32));
    });
}

TEST_CASE("a second round stores what another core may still be loading")
{
    Reports("core-race").In("'z'", 0, 256).OnCore(2, 0).Cores(3).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Fill(rig.a);
        if (GetBlockIdx() == 0) {
            DataCopy(gm.Z(), rig.a, N);
        }
        SyncAll();
        if (GetBlockIdx() != 1) {
            OTHER(DataCopy(rig.b, gm.Z(), N));
        }
        faulty ? Barrier() : SyncAll();
        if (GetBlockIdx() == 2) {
            BLAMED(DataCopy(gm.Z(), rig.a, N));
        }
    });
}

TEST_CASE("a signal vouches only for the stores that its pipe has waited for, however long ago")
{
    constexpr uint32_t tiles = 100;
    constexpr uint32_t vouched = 10;
    const auto kernel = [](const Gm &gm, bool faulty) {
        Rig rig;
        Fill(rig.a);
        for (uint32_t tile = 0; tile < tiles && GetBlockIdx() == 0; ++tile) {
            OTHER(DataCopy(gm.Z()[tile * N], rig.a, N));
            Sync<HardEvent::MTE3_V>(tile + 1 == vouched);
        }
        CrossCoreSetFlag<0, PIPE_V>(1);
        CrossCoreWaitFlag(1);
        if (GetBlockIdx() == 1) {
            BLAMED(DataCopy(rig.b, gm.Z()[(faulty ? vouched : vouched - 1) * N], N));
        }
    };
    Reports("core-race")
        .In("'z'", vouched * N * 4, (vouched + 1) * N * 4)
        .OnCore(1, 0)
        .Cores(2)
        .Floats(N, tiles * N)
        .Of(kernel);
}

TEST_CASE("one core skips the barrier")
{
    Stops("deadlock").Cores(4).NoOutput().Of([](const Gm &, bool faulty) {
        Rig rig;
        if (!faulty || GetBlockIdx() != 2) {
            BLAMED(SyncAll());
        }
    });
}

TEST_CASE("one core comes to a barrier once more than the others")
{
    Stops("deadlock").OnCore(3).Cores(4).NoOutput().Of([](const Gm &, bool faulty) {
        for (int i = 0; i < (faulty && GetBlockIdx() == 3 ? 3 : 2); ++i) {
            BLAMED(SyncAll());
        }
    });
}

TEST_CASE("a barrier for more blocks than the chip has cores")
{
    Stops("deadlock").Cores(41).NoOutput().Of([](const Gm &, bool faulty) {
        if (faulty) {
            BLAMED(SyncAll());
        }
    });
    Stops("deadlock").Cores(40).NoOutput().RequireClean([](const Gm &, bool) { SyncAll(); }, false);
}

TEST_CASE("a barrier waits for Cube cores")
{
    Stops("deadlock").NoOutput().Of([](const Gm &, bool faulty) { BLAMED(faulty ? SyncAll<false>() : SyncAll()); });
}

TEST_CASE("a barrier in a kernel whose type turns the hardware for it off")
{
    Reports("unsupported-on-chip").NoOutput().Of([](const Gm &, bool faulty) {
        if (faulty) {
            KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
        } else {
            KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
        }
        BLAMED(SyncAll());
    });
}

TEST_CASE("a 310P has only the barrier through GM, whose flags every core may clear")
{
    Stops("unsupported-on-chip").Chip("310P3").Cores(8).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        const auto zeros = rig.a.ReinterpretCast<int32_t>();
        Duplicate(zeros, 0, N);
        Barrier();
        DataCopy(gm.Z<int32_t>(), zeros, N);
        BLAMED(faulty ? SyncAll() : SyncAll(gm.Z<int32_t>(), zeros));
    });
}

TEST_CASE("the flags of a barrier through GM are never cleared")
{
    Reports("uninitialised-read").In("'z'", 0, 4).Floats(N, 8).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        const auto zeros = rig.a.ReinterpretCast<int32_t>();
        Duplicate(zeros, 0, N);
        Barrier();
        if (!faulty) {
            DataCopy(gm.Z<int32_t>(), zeros, 8);
        }
        BLAMED(OTHER(SyncAll(gm.Z<int32_t>(), zeros)));
    });
}

TEST_CASE("atomic stores add to an output that nobody cleared")
{
    Reports("uninitialised-read").In("'z'", 0, 256).Times(2).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Fill(rig.a);
        if (!faulty) {
            DataCopy(gm.Z(), rig.a, N);
            Barrier();
        }
        SetAtomicAdd<float>();
        for (int i = 0; i < 2; ++i) {
            BLAMED(OTHER(DataCopy(gm.Z(), rig.a, N)));
        }
        SetAtomicNone();
    });
}

TEST_CASE("one core clears what the others add to, with no barrier between")
{
    Reports("core-race").In("'z'", 0, 256).OnCore(1, 0).Cores(3).Times(2).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Fill(rig.a);
        if (GetBlockIdx() == 0) {
            OTHER(DataCopy(gm.Z(), rig.a, N));
        }
        faulty ? Barrier() : SyncAll();
        SetAtomicAdd<float>();
        BLAMED(DataCopy(gm.Z(), rig.a, N));
        SetAtomicNone();
    });
}

TEST_CASE("a core loads a sum that another may still be adding to")
{
    Reports("core-race").In("'z'", 0, 256).OnCore(1, 0).Cores(2).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Fill(rig.a);
        if (GetBlockIdx() == 0) {
            DataCopy(gm.Z(), rig.a, N);
        }
        SyncAll();
        SetAtomicAdd<float>();
        OTHER(DataCopy(gm.Z(), rig.a, N));
        SetAtomicNone();
        faulty ? Barrier() : SyncAll();
        if (GetBlockIdx() == 1) {
            BLAMED(DataCopy(rig.b, gm.Z(), N));
        }
    });
}

TEST_CASE("the atomic mode is still on for a store of another dtype")
{
    Reports("wrong-state").In("'z'", 0, 256).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Fill(rig.a);
        DataCopy(gm.Z(), rig.a, N);
        Barrier();
        SetAtomicAdd<half>();
        if (!faulty) {
            SetAtomicNone();
        }
        BLAMED(DataCopy(gm.Z(), rig.a, N));
    });
}

TEST_CASE("a 310P has no atomic int32")
{
    Stops("unsupported-on-chip").Chip("310P3").NoOutput().Of([](const Gm &, bool faulty) {
        BLAMED(faulty ? SetAtomicAdd<int32_t>() : SetAtomicAdd<float>());
    });
}

TEST_CASE("a sum takes in the slack after a tail")
{
    Reports("uninitialised-read").In(A, 240, 256).Floats(N, 1).Of([](const Gm &gm, bool faulty) {
        Rig rig;
        Duplicate(rig.a, 1.0F, 60);
        BLAMED(ReduceSum(rig.b, rig.a, rig.b, faulty ? 64 : 60));
        OTHER(DataCopyPad(gm.Z(), rig.b, DataCopyExtParams(1, 4, 0, 0, 0)));
    });
}

TEST_CASE("the scratch space of a sum is used as if it were unchanged")
{
    const Expectation::Twins kernel = [](const Gm &gm, bool faulty) {
        Rig rig;
        const auto spare = Scratch(rig.pipe, N);
        Fill(rig.a);
        Fill(rig.b);
        ReduceSum(spare, rig.a, faulty ? rig.b : spare, N);
        Barrier();
        BLAMED(OTHER(DataCopy(gm.Z(), rig.b, N)));
    };
    Reports("uninitialised-read").In(B, 0, 4).Chip("310B1").Of(kernel);
    Reports("uninitialised-read").RequireClean(kernel, true);  // an A2 adds in a register
}

TEST_CASE("the scratch space of a sum is too small")
{
    Stops("ub-out-of-bounds").In(B, 0, 288).NoOutput().Of([](const Gm &, bool faulty) {
        Rig rig;
        BLAMED(ReduceSum(rig.b, rig.a, rig.b, N, faulty ? 65 : 64, 0));
    });
}

TEST_CASE("counter mode is left on")
{
    Stops("wrong-state").NoOutput().Of([](const Gm &, bool faulty) {
        Rig rig;
        SetMaskCount();
        if (!faulty) {
            SetMaskNorm();
        }
        BLAMED(Abs(rig.a, rig.a, 8, 1, {1, 1, 8, 8}));
    });
}

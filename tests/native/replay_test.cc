// A replayed launch must give what the kernel itself gives, on data that the recording never saw.
#include <numeric>
#include <random>

#include "kernel_bench.h"
#include "launch/replayer.h"
#include "machine/scheduler.h"
#include "replay/recorder.h"

using namespace bench;

namespace {
constexpr uint32_t BLOCK = 8;
constexpr uint32_t PART = 1024;  // UB has five; the last is for tables and casts
constexpr uint32_t CORE_WORDS = 12 * PART;
constexpr uint32_t STEERING_WORDS = 4;

// Random calls over a small UB, so that they often read parts of each other's results, in other dtypes too.
class RandomProgram {
public:
    RandomProgram(const Gm &gm, uint32_t seed)
        : gm_(gm), z_(gm.Z<int32_t>()[GetBlockIdx() * CORE_WORDS]), random_(seed + static_cast<uint32_t>(GetBlockIdx()))
    {
        Duplicate(ub_, 7, 5 * PART);
        for (uint32_t steps = 5 + Below(60); steps > 0; --steps) {
            // Loops give the recording neighbours to merge.
            const std::mt19937 start = random_;
            for (uint32_t turn = 0, turns = Below(4) == 0 ? 3 : 1; turn < turns; ++turn) {
                random_ = start;
                Step(turn);
            }
        }
        DataCopy(z_[8 * PART], ub_, 4 * PART);
    }

private:
    uint32_t Below(uint32_t limit) { return static_cast<uint32_t>(random_() % limit); }

    void Step(uint32_t turn)
    {
        const uint32_t count = Below(2) == 0 ? 64 << Below(3) : 1 + Below(256);
        const auto lanes = static_cast<int32_t>(count);
        const uint32_t at = turn * ((count + BLOCK - 1) / BLOCK * BLOCK);
        const uint32_t part = Below(4);
        const auto in = [&](uint32_t index) { return ub_[index % 4 * PART + at + Below(2) * Below(32) * BLOCK]; };
        const auto dst = in(part);
        const auto a = Below(4) == 0 ? dst : in(part + 1);
        const auto apart = in(part + 1);
        const auto b = in(part + 2 + Below(2));
        const auto spare = ub_[4 * PART];
        const auto output = z_[Below(2) == 0 ? Below(7) * PART + at : Below(7 * PART) + at];
        const auto input = gm_.At<int32_t>(Below(2))[Below(PART) + turn * (count + Below(2))];
        const auto halves = [](const LocalTensor<int32_t> &tensor) { return tensor.ReinterpretCast<int16_t>(); };
        switch (Below(18)) {
            case 0:
            case 1: return DataCopy(dst, input, (count + BLOCK - 1) / BLOCK * BLOCK);
            case 2: {
                GlobalTensor<uint8_t> bytes;
                bytes.SetGlobalBuffer(reinterpret_cast<uint8_t *>(const_cast<int32_t *>(input.GetPhyAddr())));
                const auto padding = static_cast<uint8_t>(Below(2) * 4);
                return DataCopyPad(dst.ReinterpretCast<uint8_t>(), bytes, {2, count, Below(3) * 4, 0, 0},
                                   DataCopyPadExtParams<uint8_t>{Below(2) == 0, padding, 0, 9});
            }
            case 3: return Add(dst, a, b, lanes);
            case 4: return Mul(halves(dst), halves(a), halves(b), 2 * lanes - static_cast<int32_t>(Below(2)));
            case 5: return Adds(dst, a, gm_.Y<int32_t>().GetValue(Below(STEERING_WORDS)), lanes);
            case 6: {
                const auto stride = static_cast<uint8_t>(Below(2));
                const auto repeatStride = static_cast<uint8_t>(std::min(Below(3) * Below(9), 8U));
                return Sub(dst, a, b, Below(2) == 0 ? 64 : 1 + Below(64), static_cast<uint8_t>(1 + count / 65),
                           {1, 1, stride, 8, 8, repeatStride});
            }
            case 7: {
                const auto floats = spare.ReinterpretCast<float>();
                Cast(floats, halves(a), RoundMode::CAST_NONE, count);
                Cast(floats[256], b, RoundMode::CAST_NONE, count);
                Axpy(floats, floats[256], 0x1p-17F, lanes);
                if (Below(2) == 0) {
                    return Cast(halves(dst), floats, RoundMode::CAST_RINT, count);
                }
                return DataCopy(output, spare, 64);
            }
            case 8: {
                const uint32_t run = 1 + Below(2) * Below(100);
                const uint32_t period = Below(2) == 0 ? run : 1 + Below(4);
                for (uint32_t i = 0, first = 0; i < count; ++i) {
                    first = i % run == 0 ? Below(128) : first;
                    spare.SetValue(i, static_cast<int32_t>((first + i % run % period) * sizeof(int32_t)));
                }
                return Gather(dst, apart, spare.ReinterpretCast<uint32_t>(), 0, count);
            }
            case 9: return Brcb(dst, apart, static_cast<uint8_t>(1 + count / 65), {1, 8});
            case 10: return Duplicate(dst, static_cast<int32_t>(count), lanes);
            case 11: dst.SetValue(count - 1, lanes); return output.SetValue(0, lanes);
            case 12: {
                GlobalTensor<uint8_t> bytes;
                bytes.SetGlobalBuffer(reinterpret_cast<uint8_t *>(const_cast<int32_t *>(output.GetPhyAddr())));
                return DataCopyPad(bytes, a.ReinterpretCast<uint8_t>(),
                                   DataCopyExtParams{2, count, 0, Below(3) * 4, 0});
            }
            case 13: return DataCopy(dst, apart, (count + BLOCK - 1) / BLOCK * BLOCK);
            case 14: {  // a pattern, and a copy after it that may be out of step
                const uint32_t period = 1 << Below(6);
                for (uint32_t i = 0; i < 128; ++i) {
                    spare.SetValue(i, static_cast<int32_t>(i % period * sizeof(int32_t)));
                }
                Gather(dst, apart, spare.ReinterpretCast<uint32_t>(), 0, 128);
                DataCopy(dst[128], dst[Below(8) * BLOCK], 64);
                return DataCopyPad(output, dst[Below(4) * BLOCK], DataCopyExtParams{1, 160 * 4, 0, 0, 0});
            }
            default:
                Add(dst, a, b, lanes);
                Muls(dst, dst, 3, lanes);
                return DataCopyPad(output, dst, DataCopyExtParams{1, count * 4, 0, 0, 0});
        }
    }

    const Gm &gm_;
    GlobalTensor<int32_t> z_;
    std::mt19937 random_;
    TPipe pipe_;
    const LocalTensor<int32_t> ub_ = Scratch<int32_t>(pipe_, 5 * PART);
};

struct Trial {
    explicit Trial(const Kernel &kernel, uint32_t cores = 1) : bench(cores * CORE_WORDS)
    {
        bench.cores = cores;
        launch = bench.MakeLaunch([this, kernel](const Gm &gm) {
            ++entries;
            kernel(gm);
        });
    }

    // Runs on new data until there is a recording, if there can be one.
    void Warm()
    {
        for (uint32_t run = 0; run <= op_sim::Replayer::PLAIN_RUNS; ++run) {
            Replays();
        }
    }

    // Holds a run on new data equal to a watched one, and says whether it did without the kernel.
    bool Replays()
    {
        const auto next = [this] { return static_cast<int32_t>(random()); };
        std::generate(bench.x.begin(), bench.x.end(), next);
        std::generate(bench.y.begin() + STEERING_WORDS, bench.y.end(), next);
        const int32_t unwritten = next();
        std::fill(bench.z.begin(), bench.z.end(), unwritten);
        op_sim::RunInTurn(launch, [](const op_sim::Core &) { return std::make_unique<op_sim::Monitor>(); });
        const std::vector<int32_t> expected = bench.z;
        std::fill(bench.z.begin(), bench.z.end(), unwritten);
        entries = 0;
        REQUIRE(replayer.Run(launch, nullptr).finished);
        const bool same = bench.z == expected;
        REQUIRE(same);
        return entries == 0;
    }

    Bench<int32_t> bench;
    op_sim::Launch launch;
    op_sim::Replayer replayer;
    std::minstd_rand random;
    uint32_t entries = 0;
};

bool IsReplayed(const Kernel &kernel)
{
    Trial trial(kernel);
    trial.Warm();
    return trial.Replays();
}

// Loads x, and stores what `change` makes of it.
template <typename Change>
Kernel Changing(Change change)
{
    return [change](const Gm &gm) {
        TPipe pipe;
        const auto ub = Scratch<int32_t>(pipe, 2 * PART);
        DataCopy(ub, gm.X<int32_t>(), 2 * PART);
        change(gm, ub);
        DataCopy(gm.Z<int32_t>(), ub, PART);
    };
}
}  // namespace

TEST_CASE("random programs replay to the kernel's own results")
{
    for (uint32_t seed = 0; seed < 400; ++seed) {
        CAPTURE(seed);
        Trial trial([seed](const Gm &gm) { RandomProgram(gm, seed * 2); }, 1 + seed % 2);
        trial.launch.streamFromBytes = seed % 3 == 0 ? 0 : trial.launch.streamFromBytes;
        std::iota(trial.bench.y.begin(), trial.bench.y.end(), seed);
        trial.Warm();
        REQUIRE(trial.Replays());
    }
}

TEST_CASE("a recording serves only while the values that the kernel has read stay the same")
{
    for (const bool throughUb : {false, true}) {
        Trial trial(Changing([throughUb](const Gm &gm, const LocalTensor<int32_t> &ub) {
            DataCopy(ub[PART], gm.Y<int32_t>(), BLOCK);
            const int32_t steering = throughUb ? ub.GetValue(PART + 2) : gm.Y<int32_t>().GetValue(2);
            steering == 0 ? Muls(ub, ub, 3, PART) : Adds(ub, ub, steering, PART);
        }));
        trial.Warm();
        CHECK(trial.Replays());
        trial.bench.y[1] = 5;
        CHECK(trial.Replays());
        trial.bench.y[2] = 5;
        CHECK(!trial.Replays());
    }
}

TEST_CASE("a kernel whose calls may depend on its data is not replayed")
{
    using Ub = const LocalTensor<int32_t> &;
    const Kernel kernels[] = {
        Changing([](const Gm &, Ub ub) {
            Adds(ub, ub, 1, PART);
            Muls(ub, ub, ub.GetValue(0), PART);
        }),
        Changing([](const Gm &, Ub ub) {
            const auto offsets = ub[PART].ReinterpretCast<uint32_t>();
            ShiftRight(offsets, offsets, 28U, 64);
            ShiftLeft(offsets, offsets, 2U, 64);
            Gather(ub, ub[128], offsets, 0, 64);
        }),
        Changing([](const Gm &, Ub ub) {
            uint64_t kept = 0;
            Adds(ub[PART], ub[PART], 1, BLOCK);
            GatherMask(ub, ub[128], ub[PART].ReinterpretCast<uint32_t>(), false, 0, {1, 1, 8, 0}, kept);
        }),
        Changing([](const Gm &, Ub ub) { *reinterpret_cast<uint32_t *>(ub.GetPhyAddr()) *= 2; }),
        Changing([](const Gm &gm, Ub ub) {
            DataCopy(gm.Z<int32_t>(), ub[PART], BLOCK);
            DataCopy(ub, gm.Z<int32_t>(), BLOCK);
        }),
        Changing([](const Gm &, Ub ub) {
            const auto floats = ub.ReinterpretCast<float>();
            Cast(floats, ub, RoundMode::CAST_NONE, PART);
            Sort32(floats, floats[PART / 2], ub[PART].ReinterpretCast<uint32_t>(), 1);
        }),
        Changing([](const Gm &, Ub) { SetAtomicAdd<int32_t>(); }),
    };
    for (const Kernel &kernel : kernels) {
        CAPTURE(&kernel - kernels);
        CHECK(!IsReplayed(kernel));
    }
}

TEST_CASE("a launch whose output is an input too is not replayed")
{
    Trial trial(Changing([](const Gm &, const LocalTensor<int32_t> &ub) { Add(ub, ub, ub[PART], PART); }));
    trial.Warm();
    CHECK(trial.Replays());
    trial.launch.arguments[1].data = trial.launch.arguments[2].data;
    CHECK(!trial.Replays());
}

TEST_CASE("a sum over many tiles replays")
{
    Trial trial(Changing([](const Gm &gm, const LocalTensor<int32_t> &ub) {
        for (uint32_t tile = 0; tile < 5000; ++tile) {
            DataCopy(ub[PART], gm.Y<int32_t>()[tile], 64);
            Add(ub, ub, ub[PART], 64);
        }
    }));
    trial.Warm();
    CHECK(trial.Replays());
}

TEST_CASE("a kernel that would replay slower than it runs is not replayed")
{
    const Kernel gathersFromChangingTable = [](const Gm &gm) {
        TPipe pipe;
        const auto table = Scratch<int32_t>(pipe, CORE_WORDS);
        const auto offsets = Scratch<uint32_t>(pipe, BLOCK);
        const auto found = Scratch<int32_t>(pipe, BLOCK);
        DataCopy(table, gm.X<int32_t>(), CORE_WORDS);
        for (uint32_t i = 0; i < BLOCK; ++i) {
            offsets.SetValue(i, i % 2 * (CORE_WORDS - 1) * sizeof(int32_t));
        }
        for (uint32_t at = 0; at < 100 * BLOCK; at += BLOCK) {
            DataCopy(table, gm.Y<int32_t>()[at], BLOCK);
            Gather(found, table, offsets, 0, BLOCK);
            DataCopy(gm.Z<int32_t>()[at], found, BLOCK);
        }
    };
    const Kernel storesSmallPiecesOften = Changing([](const Gm &gm, const LocalTensor<int32_t> &ub) {
        DataCopy(ub, gm.Y<int32_t>(), DataCopyParams{PART / BLOCK, 1, 1, 0});
        for (uint32_t at = 0; at < CORE_WORDS; at += PART) {
            DataCopy(gm.Z<int32_t>()[at], ub, PART);
        }
    });
    CHECK(!IsReplayed(gathersFromChangingTable));
    CHECK(!IsReplayed(storesSmallPiecesOften));
}

TEST_CASE("a kernel that would take much memory to record or to replay is not replayed")
{
    // A pairwise sum of blocks, in which each may first get a constant of its own.
    const auto summing = [](uint32_t blocks, bool addsConstants, bool storesSum) {
        return Changing([=](const Gm &gm, const LocalTensor<int32_t> &ub) {
            for (uint32_t block = 0; block < blocks; ++block) {
                uint32_t top = PART + static_cast<uint32_t>(__builtin_popcount(block)) * BLOCK;
                DataCopy(ub[top], gm.Y<int32_t>()[block % PART], 2 * BLOCK);
                if (addsConstants) {
                    Duplicate(ub, static_cast<int32_t>(block), 2 * BLOCK);
                    Add(ub, ub, ub[top], 2 * BLOCK);
                    DataCopy(ub[top], ub, BLOCK);
                }
                for (uint32_t carries = block; carries % 2 == 1; carries /= 2, top -= BLOCK) {
                    Add(ub[top - BLOCK], ub[top - BLOCK], ub[top], BLOCK);
                }
            }
            if (storesSum) {
                DataCopy(ub, ub[PART], BLOCK);
            }
        });
    };
    CHECK(IsReplayed(summing(256, true, true)));
    CHECK(!IsReplayed(summing(2048, true, true)));     // a slot for each constant
    CHECK(!IsReplayed(summing(40000, false, false)));  // calls that wait for a store

    Trial looksEverywhere([](const Gm &gm) {
        for (uint32_t at = 0; at < CORE_WORDS; at += 2) {
            gm.X<int32_t>().GetValue(at);
        }
    });
    CHECK(op_sim::replay::Record(looksEverywhere.launch) == nullptr);
}

// The sanitizer of undefined behaviour tells of a loop that takes its operands to be aligned.
TEST_CASE("elements may start at any byte of a tensor")
{
    CHECK(IsReplayed([](const Gm &gm) {
        TPipe pipe;
        const auto source = Scratch<uint8_t>(pipe, 8 * PART);
        const auto result = Scratch<uint8_t>(pipe, 8 * PART);
        uint32_t stores = 0;
        const auto store = [&] { DataCopy(gm.Z<uint8_t>()[1 + stores++ * 2 * PART], result, 2 * PART); };
        const auto cast = [&](auto from, auto to, RoundMode mode) {
            Cast(result.ReinterpretCast<decltype(to)>(), source.ReinterpretCast<decltype(from)>(), mode, PART);
            store();
        };
        DataCopy(source, gm.X<uint8_t>()[1], 8 * PART);
        Abs(result.ReinterpretCast<half>(), source.ReinterpretCast<half>(), PART);
        store();
        cast(int16_t{}, half{}, RoundMode::CAST_NONE);
        cast(half{}, int32_t{}, RoundMode::CAST_RINT);
        cast(bfloat16_t{}, float{}, RoundMode::CAST_NONE);
        cast(float{}, bfloat16_t{}, RoundMode::CAST_RINT);
        cast(int32_t{}, int64_t{}, RoundMode::CAST_NONE);
        cast(int64_t{}, float{}, RoundMode::CAST_FLOOR);
    }));
}

// The real operator, through the same steps as in ONNX Runtime.
#include <doctest/doctest.h>

#include <numeric>
#include <random>
#include <thread>

#include "../../op_host/add_custom_tiling.h"
#include "api/runner.h"
#include "cann/platform.h"
#include "operator_node.h"
#include "replay/recorder.h"

using namespace op_sim;

namespace {
// Follows the stores of all cores, which must be one unbroken sequence.
struct Coverage {
    uint64_t end = 0;
    bool unbroken = true;
};

struct Coverer : Monitor {
    explicit Coverer(Coverage &total) : coverage(total) {}

    void OnInstruction(const Instruction &instruction) override
    {
        if (instruction.pipe == Pipe::MTE3) {
            coverage.unbroken = coverage.unbroken && instruction.flows->dst.address == coverage.end;
            coverage.end += instruction.flows->dst.Bytes();
        }
    }

    Coverage &coverage;
};

size_t Elements(const Shape &shape)
{
    return static_cast<size_t>(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>()));
}

size_t SourceIndex(size_t flat, const Shape &output, const Shape &input)
{
    size_t index = 0;
    size_t stride = 1;
    for (size_t axis = output.size(); axis-- > 0; flat /= static_cast<size_t>(output[axis])) {
        index += flat % static_cast<size_t>(output[axis]) % static_cast<size_t>(input[axis]) * stride;
        stride *= static_cast<size_t>(input[axis]);
    }
    return index;
}

void OnTwoThreads(size_t count, const std::function<void(size_t)> &task)
{
    const auto every = [&](size_t first) {
        for (size_t i = first; i < count; i += 2) {
            task(i);
        }
    };
    std::thread other(every, 1);
    every(0);
    other.join();
}

// Tensors are exactly their size on the heap, so a sanitizer sees any stray byte.
template <typename T, typename Sum>
void CheckRandomBroadcasts(const char *soc, Dtype dtype, Sum sum)
{
    std::mt19937_64 random(static_cast<uint64_t>(dtype));
    const int64_t sizes[] = {1, 2, 3, 7, 16, 33, 128, 512, 1001};
    for (int round = 0; round < 40; ++round) {
        Shape x, y, z;
        for (size_t axis = random() % 9; axis > 0; --axis) {
            const int64_t size = sizes[random() % std::size(sizes)];
            z.push_back(Elements(z) * static_cast<size_t>(size) > 200000 ? 1 : size);
            const uint64_t side = random() % 3;
            x.push_back(side == 0 ? 1 : z.back());
            y.push_back(side == 1 ? 1 : z.back());
        }
        Node node(dtype, x, y);
        std::vector<T> data[] = {std::vector<T>(Elements(x)), std::vector<T>(Elements(y)), std::vector<T>(Elements(z))};
        Options options;
        options.chip = FindChip(soc);
        options.checked = round % 4 == 0;
        Runner runner(node.request, options);
        // The last run is a replay. The smaller operand stays, as weights do.
        size_t wrong = 0;
        const uint32_t runs = options.checked ? 1 : Replayer::PLAIN_RUNS + 2;
        for (uint32_t run = 0; run < runs; ++run) {
            const bool judged = run == 0 || run + 1 == runs;
            for (size_t i = 0; i < 3 && judged; ++i) {
                if (run == 0 || i == 2 || data[i].size() >= data[1 - i].size()) {
                    std::generate(data[i].begin(), data[i].end(),
                                  [&] { return std::is_integral_v<T> ? T(random()) : T(random() % 1000); });
                }
                node.tensors[i].data = data[i].data();
            }
            runner.Run(node.request, OnTwoThreads, nullptr);
            for (size_t i = 0; i < data[2].size() && judged; ++i) {
                wrong += data[2][i] != sum(data[0][SourceIndex(i, z, x)], data[1][SourceIndex(i, z, y)]) ? 1 : 0;
            }
        }
        CHECK_MESSAGE(wrong == 0, Info(dtype).name, " in round ", round);
    }
}

template <typename T>
void CheckRandomBroadcasts(const char *soc = DEFAULT_CHIP)
{
    CheckRandomBroadcasts<T>(soc, DtypeOf<T>(), [](T a, T b) { return T(a + b); });
}
}  // namespace

TEST_CASE("random broadcasts match a plain loop")
{
    CheckRandomBroadcasts<float>();
    CheckRandomBroadcasts<Half>();
    CheckRandomBroadcasts<uint8_t>();
    CheckRandomBroadcasts<uint16_t>();
    CheckRandomBroadcasts<uint32_t>();
    CheckRandomBroadcasts<uint64_t>();
    CheckRandomBroadcasts<uint8_t>("310P3");
    CheckRandomBroadcasts<float>("310P3");
}

TEST_CASE("the usual broadcasts are recorded as a few sweeps for each core, however long the tensors are")
{
    const Shape large{64, 8, 32, 64};
    for (const Dtype dtype : {Dtype::FLOAT32, Dtype::FLOAT16, Dtype::BFLOAT16, Dtype::INT8, Dtype::INT64}) {
        std::vector<uint8_t> inputs(Elements(large) * Info(dtype).bytes), output(inputs.size());
        for (const Shape &other : {large, Shape{}, Shape{32, 64}, Shape{8, 32, 64}}) {
            Launch launch = Node(dtype, large, other).LaunchOn(*FindChip(DEFAULT_CHIP));
            launch.hasData = true;
            launch.arguments[0].data = launch.arguments[1].data = inputs.data();
            launch.arguments[2].data = output.data();
            const auto recording = replay::Record(launch);
            REQUIRE_MESSAGE(recording != nullptr, std::string(Info(dtype).name));
            CHECK_MESSAGE(recording->cores.back().size() <= 4, std::string(Info(dtype).name), " with rank ",
                          other.size());
        }
    }
}

TEST_CASE("cores cover any length exactly, split at 512 bytes, with even shares and none idle")
{
    const Chip &chip = *FindChip("910B1");
    for (const int64_t length :
         {int64_t{0}, int64_t{1}, int64_t{100001}, (int64_t{1} << 31) + 1, (int64_t{1} << 32) + 5}) {
        for (const Shape &other : {Shape{length}, Shape{}}) {
            const Node node(Dtype::FLOAT16, {length}, other);
            const Launch launch = node.LaunchOn(chip);
            REQUIRE(launch.blockDim >= 1);
            REQUIRE(launch.blockDim <= chip.vectorCores);
            const auto bytes = static_cast<uint64_t>(length) * 2;
            Coverage coverage;
            for (uint32_t core = 0; core < launch.blockDim; ++core) {
                const uint64_t begin = coverage.end;
                RunCore(launch, core, [&](const Core &) { return std::make_unique<Coverer>(coverage); });
                CHECK(begin % 512 == 0);
                CHECK((coverage.end > begin) == (length > 0));
                CHECK(coverage.end - begin <= bytes / launch.blockDim + 1024);
            }
            CHECK(coverage.unbroken);
            CHECK(coverage.end == bytes);
        }
    }
}

TEST_CASE("tiling sets its key, which one of GE's callers leaves dirty")
{
    const Chip &chip = *FindChip(DEFAULT_CHIP);
    CompiledNode node = Compile(Node(Dtype::FLOAT32, {64}, {64}).request, chip);
    fe::PlatFormInfos platform{chip};
    gert::TilingContext context(node.state, &platform, nullptr, node.tiling);
    context.SetTilingKey(77);
    REQUIRE(optiling::TileAddCustom(&context) == ge::GRAPH_SUCCESS);
    CHECK(context.GetTilingKey() == 0);
}

#include "simd/loops.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "model/dtypes.h"
#include "model/instructions.h"

using namespace op_sim;

namespace {
constexpr size_t COUNT = 1003;
constexpr Dtype NARROW_DTYPES[] = {Dtype::FLOAT32, Dtype::FLOAT16, Dtype::BFLOAT16, Dtype::INT8,  Dtype::UINT8,
                                   Dtype::INT16,   Dtype::UINT16,  Dtype::INT32,    Dtype::UINT32};

// Any bits at all, and for floats also the values at which rules differ.
std::vector<uint32_t> Elements(Dtype dtype, uint32_t seed)
{
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const float special[] = {0.0F, -0.0F, infinity, -infinity, std::nanf(""), 1e-40F, 3e38F, 1.0F, 2.5F, 65520.0F};
    std::mt19937 random(seed);
    std::vector<uint32_t> words(COUNT);
    std::generate(words.begin(), words.end(), [&] { return static_cast<uint32_t>(random()); });
    WithType(dtype, [&](auto type) {
        using T = decltype(type);
        if constexpr (!std::is_integral_v<T>) {
            for (size_t i = 0; i < COUNT * 3 / 4; ++i) {
                reinterpret_cast<T *>(words.data())[i] =
                    Narrowed<T>(random() % 4 == 0 ? special[random() % std::size(special)]
                                                  : std::normal_distribution<float>(0, 30)(random),
                                false);
            }
        }
    });
    return words;
}

// Which NaN comes out depends on the order of an instruction's operands, which the compiler chooses.
void MakeNansAlike(Dtype dtype, std::vector<uint32_t> &words)
{
    WithType(dtype, [&](auto type) {
        using T = decltype(type);
        for (T *element = reinterpret_cast<T *>(words.data()), *end = element + COUNT; element != end; ++element) {
            *element = Widened(*element) != Widened(*element) ? FromBits<T>(UINT64_MAX) : *element;
        }
    });
}

void CompareSets(const LoopSet &set, Dtype source, Dtype dst)
{
    const std::vector<uint32_t> data[] = {Elements(dst, 0), Elements(source, 1), Elements(source, 2)};
    for (size_t index = 0; index < static_cast<size_t>(Op::COUNT); ++index) {
        const auto op = static_cast<Op>(index);
        const bool casts = op == Op::Cast;
        const uint64_t scalar = RowOf(op).kind == Kind::SHIFTING ? 3 : data[2][5];
        for (int variant = 0; variant < (casts ? 12 : 2) && (casts || RowOf(op).form != Form::OWN); ++variant) {
            const auto result = [&](const LoopSet &each) {
                std::vector<uint32_t> words = data[0];
                if (const Loop loop = each.find(op, source, dst, static_cast<Round>(variant / 2), variant % 2 == 1)) {
                    loop(words.data(), data[1].data(), data[2].data(), scalar, COUNT);
                    MakeNansAlike(dst, words);
                }
                return words;
            };
            const Kind kind = RowOf(op).kind;
            if (source == dst || casts || kind == Kind::CONVERTING || kind == Kind::WIDENING) {
                const bool same = result(BASELINE_LOOPS) == result(set);
                CHECK_MESSAGE(same, std::string(RowOf(op).name), " of ", std::string(Info(source).name), " to ",
                              std::string(Info(dst).name), " differs in ", std::string(set.name));
            }
        }
    }
}
}  // namespace

TEST_CASE("every set of loops that this CPU runs gives the portable loops' bits")
{
    std::vector<const LoopSet *> sets{&Loops()};
#ifdef __x86_64__
    if (&Loops() == &AVX512_LOOPS) {
        sets.push_back(&AVX2_LOOPS);
    }
#endif
    for (const LoopSet *set : sets) {
        for (const Dtype source : NARROW_DTYPES) {
            for (const Dtype dst : NARROW_DTYPES) {
                CompareSets(*set, source, dst);
            }
        }
    }
}

TEST_CASE("the CPU's own conversions of float16 agree with the plain ones")
{
    std::vector<uint16_t> halves(65536);
    std::iota(halves.begin(), halves.end(), 0);
    std::vector<float> floats(halves.size());
    Loops().find(Op::Cast, Dtype::FLOAT16, Dtype::FLOAT32, Round::NONE, false)(floats.data(), halves.data(), nullptr, 0,
                                                                               halves.size());
    size_t wrong = 0;
    for (size_t bits = 0; bits < floats.size(); ++bits) {
        const float expected = HalfToFloat(static_cast<uint16_t>(bits));
        wrong += expected == expected ? BitCast<uint32_t>(floats[bits]) != BitCast<uint32_t>(expected)
                                      : floats[bits] == floats[bits];
        // Just below, at and just above the middle between two neighbours.
        floats[bits] = expected == expected
                           ? BitCast<float>(BitCast<uint32_t>(expected) + 0xFFF + static_cast<uint32_t>(bits % 3))
                           : 0;
        floats[bits] = std::isinf(expected) ? expected : floats[bits];
    }
    Loops().find(Op::Cast, Dtype::FLOAT32, Dtype::FLOAT16, Round::RINT, false)(halves.data(), floats.data(), nullptr, 0,
                                                                               halves.size());
    for (size_t i = 0; i < floats.size(); ++i) {
        wrong += halves[i] != FloatToHalf(floats[i]);
    }
    CHECK(wrong == 0);
}

#include <cmath>
#include <cstdlib>

#include "model/dtypes.h"
#include "model/instructions.h"
#include "simd/loops.h"
#include "simd/rare_casts.h"

namespace op_sim {
namespace {
constexpr size_t HALF_GROUP = 8;

#ifdef __aarch64__
using NativeHalf = __fp16;
#else
using NativeHalf = Half;
#endif

void WidenGroup(const Half *halves, float *floats)
{
    for (size_t i = 0; i < HALF_GROUP; ++i) {
        floats[i] = BitCast<NativeHalf>(halves[i]);
    }
}

void NarrowGroup(const float *floats, Half *halves)
{
    for (size_t i = 0; i < HALF_GROUP; ++i) {
        const NativeHalf narrow = floats[i];
        halves[i] = BitCast<Half>(narrow);
    }
}

constexpr bool IsWanted(Op, Dtype, bool)
{
    return true;
}

#include "simd/loops.inc"

template <typename T>
void Gather(void *dst, const void *source, const void *offsets, uint64_t, size_t count)
{
    OP_SIM_INDEPENDENT
    for (size_t i = 0; i < count; ++i) {
        static_cast<T *>(dst)[i] = *reinterpret_cast<const T *>(static_cast<const uint8_t *>(source) +
                                                                static_cast<const uint32_t *>(offsets)[i]);
    }
}

const LoopSet &ChooseLoops()
{
#ifdef __x86_64__
    const char *baseline = std::getenv("OP_SIM_BASELINE");
    // Every CPU with AVX2 has F16C.
    if ((baseline == nullptr || baseline[0] != '1') && __builtin_cpu_supports("avx2")) {
        const bool has512 = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512bw");
        return has512 && (baseline == nullptr || std::strcmp(baseline, "avx2") != 0) ? AVX512_LOOPS : AVX2_LOOPS;
    }
#endif
    return BASELINE_LOOPS;
}
}  // namespace

const LoopSet BASELINE_LOOPS{"baseline", FindLoop, Summarise};

Loop GatherLoop(uint32_t bytes)
{
    return bytes == 8   ? Gather<uint64_t>
           : bytes == 4 ? Gather<uint32_t>
           : bytes == 2 ? Gather<uint16_t>
                        : Gather<uint8_t>;
}

const LoopSet &Loops()
{
    static const LoopSet &chosen = ChooseLoops();
    return chosen;
}
}  // namespace op_sim

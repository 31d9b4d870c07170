#include <cmath>
#include <cstdlib>

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#include "model/dtypes.h"
#include "model/instructions.h"
#include "simd/loops.h"
#include "simd/rare_casts.h"
#include "simd/streaming.h"
#include "simd/unaligned.h"

namespace op_sim {
namespace {
constexpr size_t HALF_GROUP = 8;

#ifdef __aarch64__
// Left to itself, GCC converts one element at a time.
void WidenGroup(const Half *halves, float *floats)
{
    const float16x8_t group = vreinterpretq_f16_u8(vld1q_u8(reinterpret_cast<const uint8_t *>(halves)));
    vst1q_f32(floats, vcvt_f32_f16(vget_low_f16(group)));
    vst1q_f32(floats + HALF_GROUP / 2, vcvt_high_f32_f16(group));
}

void NarrowGroup(const float *floats, Half *halves)
{
    const float16x8_t group = vcvt_high_f16_f32(vcvt_f16_f32(vld1q_f32(floats)), vld1q_f32(floats + HALF_GROUP / 2));
    vst1q_u8(reinterpret_cast<uint8_t *>(halves), vreinterpretq_u8_f16(group));
}
#else
// A copy of these in each loop would be a third of this file's time to compile.
[[gnu::noinline]] void WidenGroup(const Half *halves, float *floats)
{
    for (size_t i = 0; i < HALF_GROUP; ++i) {
        floats[i] = ElementAt<Half>(halves, i);
    }
}

[[gnu::noinline]] void NarrowGroup(const float *floats, Half *halves)
{
    for (size_t i = 0; i < HALF_GROUP; ++i) {
        SetElement<Half>(halves, i, floats[i]);
    }
}
#endif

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
        SetElement(dst, i, ElementAt<T>(static_cast<const uint8_t *>(source) + ElementAt<uint32_t>(offsets, i), 0));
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

const LoopSet BASELINE_LOOPS{"baseline", FindLoop, Summarise, StreamLines};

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

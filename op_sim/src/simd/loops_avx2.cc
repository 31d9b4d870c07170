#ifdef __x86_64__
#include <immintrin.h>

#include <cmath>

#include "model/dtypes.h"
#include "model/instructions.h"
#include "simd/loops.h"
#include "simd/rare_casts.h"
#include "simd/streaming.h"
#include "simd/unaligned.h"

// Set after the includes, so that no function shared with other files is built for AVX2.
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,f16c"))), apply_to = function)
#else
#pragma GCC target("avx2,f16c")
#endif

namespace op_sim {
namespace {
constexpr size_t HALF_GROUP = 8;

void WidenGroup(const Half *halves, float *floats)
{
    _mm256_storeu_ps(floats, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i *>(halves))));
}

void NarrowGroup(const float *floats, Half *halves)
{
    _mm_storeu_si128(reinterpret_cast<__m128i *>(halves),
                     _mm256_cvtps_ph(_mm256_loadu_ps(floats), _MM_FROUND_TO_NEAREST_INT));
}

constexpr bool IsWanted(Op, Dtype, bool)
{
    return true;
}

#include "simd/loops.inc"
}  // namespace

const LoopSet AVX2_LOOPS{"avx2", FindLoop, Summarise, StreamLines};
}  // namespace op_sim

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif

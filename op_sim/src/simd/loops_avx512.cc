// To shorten the build, AVX2's loops serve for the arithmetic of chips that saturate.
#ifdef __x86_64__
#include <immintrin.h>

#include <cmath>

#include "model/dtypes.h"
#include "model/instructions.h"
#include "simd/loops.h"
#include "simd/rare_casts.h"
#include "simd/unaligned.h"

// Set after the includes, so that no function shared with other files is built for AVX-512.
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512vl,avx512bw"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512vl,avx512bw,prefer-vector-width=512")
#endif

namespace op_sim {
namespace {
constexpr size_t HALF_GROUP = 16;

// The forms with a mask, since GCC warns of the undefined vector in the plain ones.
constexpr __mmask16 ALL_LANES = 0xFFFF;

void WidenGroup(const Half *halves, float *floats)
{
    _mm512_storeu_ps(floats,
                     _mm512_maskz_cvtph_ps(ALL_LANES, _mm256_loadu_si256(reinterpret_cast<const __m256i *>(halves))));
}

void NarrowGroup(const float *floats, Half *halves)
{
    _mm256_storeu_si256(reinterpret_cast<__m256i *>(halves),
                        _mm512_maskz_cvtps_ph(ALL_LANES, _mm512_loadu_ps(floats), _MM_FROUND_TO_NEAREST_INT));
}

constexpr bool IsWanted(Op, Dtype dst, bool saturate)
{
    return !saturate || dst == Dtype::FLOAT32;
}

#include "simd/loops.inc"

Loop FindWideLoop(Op op, Dtype source, Dtype dst, Round round, bool saturate)
{
    const Loop wide = FindLoop(op, source, dst, round, saturate);
    return wide != nullptr ? wide : AVX2_LOOPS.find(op, source, dst, round, saturate);
}

// One store for each line is about a tenth faster than four.
void StreamWholeLines(uint8_t *destination, const uint8_t *source, uint64_t bytes)
{
    for (uint64_t i = 0; i < bytes; i += sizeof(__m512i)) {
        _mm512_stream_si512(reinterpret_cast<__m512i *>(destination + i), _mm512_load_si512(source + i));
    }
}
}  // namespace

const LoopSet AVX512_LOOPS{"avx512", FindWideLoop, Summarise, StreamWholeLines};
}  // namespace op_sim

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif

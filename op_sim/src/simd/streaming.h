// Stores that go round the host's caches, for outputs too large to stay in them. A plain store first reads its line.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace op_sim {
constexpr uint64_t CACHE_LINE_BYTES = 64;

// Asks for the bytes that a forward walk will need shortly after these. A prefetch of any address is harmless.
inline void Prefetch(const uint8_t *source, uint64_t bytes)
{
    constexpr uintptr_t ahead = 4096;
    asm volatile("");  // GCC drops calls of a function that only prefetches
    for (uint64_t i = 0; i < bytes; i += CACHE_LINE_BYTES) {
        __builtin_prefetch(reinterpret_cast<const void *>(reinterpret_cast<uintptr_t>(source) + ahead + i));
    }
}

#ifdef __x86_64__
constexpr bool HAS_STREAMING_STORES = true;

// Whole, aligned cache lines.
inline void StreamLines(uint8_t *destination, const uint8_t *source, uint64_t bytes)
{
    for (uint64_t i = 0; i < bytes; i += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i *>(destination + i),
                         _mm_load_si128(reinterpret_cast<const __m128i *>(source + i)));
    }
}

// Other threads may see streamed bytes late until this.
inline void FinishStreaming()
{
    _mm_sfence();
}
#else
// Arm's cores notice a stream of stores by themselves.
constexpr bool HAS_STREAMING_STORES = false;

inline void StreamLines(uint8_t *destination, const uint8_t *source, uint64_t bytes)
{
    std::memcpy(destination, source, bytes);
}

inline void FinishStreaming() {}
#endif
}  // namespace op_sim

// Loops work straight on GM, where a kernel's copies may put an element at any byte.
#pragma once

#include <cstddef>
#include <cstring>

namespace op_sim {
template <typename T>
[[gnu::always_inline]] inline T ElementAt(const void *elements, size_t index)
{
    T value;
    std::memcpy(&value, static_cast<const char *>(elements) + index * sizeof(T), sizeof(T));
    return value;
}

template <typename T>
[[gnu::always_inline]] inline void SetElement(void *elements, size_t index, T value)
{
    std::memcpy(static_cast<char *>(elements) + index * sizeof(T), &value, sizeof(T));
}
}  // namespace op_sim

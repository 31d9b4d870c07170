#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

namespace op_sim {
template <typename T>
std::string Text(const T &part)
{
    if constexpr (std::is_arithmetic_v<T>) {
        return std::to_string(part);
    } else {
        return std::string(part);
    }
}

template <typename... Parts>
std::string Concat(const Parts &...parts)
{
    return (Text(parts) + ...);
}

template <typename Items, typename Describe>
std::string Join(const Items &items, Describe describe, const char *separator = ", ")
{
    std::string text;
    for (const auto &item : items) {
        text += (text.empty() ? "" : separator) + Text(describe(item));
    }
    return text;
}
}  // namespace op_sim

#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace op_sim {
// Refers to a string or a number. Joining each message's own list of types inline would be slow to compile.
class TextPart {
public:
    TextPart(const char *part) : part_(part), append_(AppendChars) {}
    template <typename T, typename = std::enable_if_t<!std::is_convertible_v<T, const char *>>>
    TextPart(const T &part) : part_(&part), append_(Append<T>)
    {
    }

    static std::string Concat(std::initializer_list<TextPart> parts);

private:
    static void AppendChars(std::string &text, const void *part);

    template <typename T>
    static void Append(std::string &text, const void *part)
    {
        if constexpr (std::is_arithmetic_v<T>) {
            text += std::to_string(*static_cast<const T *>(part));
        } else {
            text += std::string_view(*static_cast<const T *>(part));
        }
    }

    const void *part_;
    void (*append_)(std::string &text, const void *part);
};

template <typename... Parts>
std::string Concat(const Parts &...parts)
{
    return TextPart::Concat({parts...});
}

template <typename T>
std::string Text(const T &part)
{
    return Concat(part);
}

template <typename Items, typename Describe>
std::string Join(const Items &items, Describe describe, const char *separator = ", ")
{
    std::string text;
    for (const auto &item : items) {
        text += Concat(text.empty() ? "" : separator, describe(item));
    }
    return text;
}
}  // namespace op_sim

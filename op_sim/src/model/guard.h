// Lets a library survive a crash or an endless loop in its operator's code. Only users' operators link a guard.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace op_sim {
struct Mishap {
    bool timedOut;
    std::string message;
};

using Guard = std::optional<Mishap> (*)(const std::function<void()> &code);
inline Guard g_guard = nullptr;

// After a mishap, what `code` had on its stack is abandoned, not destroyed.
template <typename Code>
std::optional<Mishap> RunGuarded(Code code)
{
    if (g_guard == nullptr) {
        code();
        return std::nullopt;
    }
    return g_guard(code);
}
}  // namespace op_sim

#pragma once

#include "graph/types.h"

namespace ge {
class AscendString {
public:
    AscendString() = default;
    AscendString(const char_t *name) : text_(name == nullptr ? "" : name) {}

    const char_t *GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }

private:
    std::string text_;
};
}  // namespace ge

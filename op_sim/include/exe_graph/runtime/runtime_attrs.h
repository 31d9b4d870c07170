#pragma once

#include <stdexcept>

#include "graph/operator.h"

namespace gert {
// A node's attributes, in the order of their declaration.
class RuntimeAttrs {
public:
    // GE reinterprets the bytes. Narrower integers come out right there, since it stores int64; all else is refused.
    template <typename T>
    const T *GetAttrPointer(size_t index) const
    {
        using Stored =
            std::conditional_t<std::is_same_v<T, char>, std::string,
                               std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t, T>>;
        if (index >= values_.size()) {
            return nullptr;
        }
        const Stored *stored = std::get_if<Stored>(&values_[index].second);
        if (stored == nullptr) {
            throw std::invalid_argument("attribute '" + values_[index].first +
                                        "' is read as another type than it was declared with");
        }
        if constexpr (std::is_same_v<T, char>) {
            return stored->c_str();
        } else {
            return reinterpret_cast<const T *>(stored);
        }
    }

    const int64_t *GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float *GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool *GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char *GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    size_t GetAttrNum() const { return values_.size(); }

private:
    friend struct op_sim::AttributeAccess;
    std::vector<std::pair<std::string, op_sim::Attribute>> values_;
};
}  // namespace gert

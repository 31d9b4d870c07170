#pragma once

#include <functional>
#include <map>
#include <type_traits>
#include <variant>

#include "graph/ascend_string.h"

namespace op_sim {
using Attribute = std::variant<bool, int64_t, float, std::string>;
using Attributes = std::map<std::string, Attribute>;
// The host model's ways in to what CANN keeps private.
struct Access;
struct AttributeAccess;
}  // namespace op_sim

namespace ge {
// CANN's header exports these too, and plugins rely on it.
using std::string;
using std::vector;

class Operator {
public:
    Operator &SetAttr(const char_t *name, bool value) { return Set(name, value); }
    Operator &SetAttr(const char_t *name, int32_t value) { return Set(name, int64_t{value}); }
    Operator &SetAttr(const char_t *name, uint32_t value) { return Set(name, int64_t{value}); }
    Operator &SetAttr(const char_t *name, int64_t value) { return Set(name, value); }
    Operator &SetAttr(const char_t *name, float32_t value) { return Set(name, value); }
    Operator &SetAttr(const char_t *name, const char_t *value) { return Set(name, std::string(value)); }
    Operator &SetAttr(const char_t *name, const AscendString &value) { return SetAttr(name, value.GetString()); }

    Operator &SetAttr(const char_t *name, const std::string &value) { return Set(name, value); }

    graphStatus GetAttr(const char_t *name, std::string &value) const { return Get<std::string>(name, value); }
    graphStatus GetAttr(const char_t *name, bool &value) const { return Get<bool>(name, value); }
    graphStatus GetAttr(const char_t *name, int32_t &value) const { return Get<int64_t>(name, value); }
    graphStatus GetAttr(const char_t *name, int64_t &value) const { return Get<int64_t>(name, value); }
    graphStatus GetAttr(const char_t *name, float32_t &value) const { return Get<float>(name, value); }
    graphStatus GetAttr(const char_t *name, AscendString &value) const { return Get<std::string>(name, value); }

private:
    friend struct op_sim::AttributeAccess;

    Operator &Set(const char_t *name, op_sim::Attribute value)
    {
        attributes_[name] = std::move(value);
        return *this;
    }

    template <typename Stored, typename T>
    graphStatus Get(const char_t *name, T &value) const
    {
        const auto found = attributes_.find(name);
        const Stored *stored = found == attributes_.end() ? nullptr : std::get_if<Stored>(&found->second);
        if (stored == nullptr) {
            return GRAPH_FAILED;
        }
        if constexpr (std::is_same_v<Stored, std::string>) {
            value = stored->c_str();
        } else {
            value = static_cast<T>(*stored);
        }
        return GRAPH_SUCCESS;
    }

    op_sim::Attributes attributes_;
};
}  // namespace ge

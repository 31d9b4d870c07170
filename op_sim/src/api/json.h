// Just enough JSON to answer with; the build may download no library.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include "model/text.h"

namespace op_sim {
class Json {
public:
    Json() : text_("null") {}
    Json(const char *value) : Json(std::string(value)) {}
    Json(bool value) : text_(value ? "true" : "false") {}

    Json(const std::string &value) : text_("\"")
    {
        for (const char c : value) {
            char escaped[8];
            if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
                snprintf(escaped, sizeof(escaped), "\\u%04x", c);
                text_ += escaped;
            } else {
                text_ += c;
            }
        }
        text_ += '"';
    }

    template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
    Json(T value) : text_(std::to_string(value))
    {
    }

    // Nine digits give back a float exactly. Python reads Infinity and NaN.
    Json(double value)
    {
        char digits[32];
        snprintf(digits, sizeof(digits), "%#.9g", value);
        text_ = std::isfinite(value) ? digits : std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
        std::replace(text_.begin(), text_.end(), ',', '.');  // some locales' decimal mark
        text_ += text_.back() == '.' ? "0" : "";
    }

    static Json Object() { return Raw("{}"); }

    template <typename Items, typename Convert>
    static Json Array(const Items &items, Convert convert)
    {
        return Raw("[" + Join(items, [&](const auto &item) { return Json(convert(item)).text_; }, ",") + "]");
    }

    template <typename Items>
    static Json Array(const Items &items)
    {
        return Array(items, [](const auto &item) { return item; });
    }

    Json &Add(const std::string &key, const Json &value)
    {
        text_.pop_back();
        text_ += Concat(text_.size() > 1 ? "," : "", Json(key).text_, ":", value.text_, "}");
        return *this;
    }

    const std::string &Text() const { return text_; }

private:
    static Json Raw(std::string text)
    {
        Json json;
        json.text_ = std::move(text);
        return json;
    }

    std::string text_;
};
}  // namespace op_sim

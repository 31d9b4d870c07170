// Tiling data declared with macros. The kernel's struct is generated from the fields, as CANN does it.
#pragma once

#include <cstring>
#include <stdexcept>

#include "op_sim/registry.h"

namespace optiling {
class TilingDef {
public:
    size_t GetDataSize() const { return Align(bytes_.size(), STRUCT_ALIGNMENT); }

    void SaveToBuffer(void *data, size_t capacity)
    {
        if (GetDataSize() > capacity) {
            throw std::length_error("the tiling data has " + std::to_string(GetDataSize()) + " bytes, but GE holds " +
                                    std::to_string(capacity));
        }
        std::memcpy(data, bytes_.data(), bytes_.size());
    }

protected:
    size_t AddField(const std::string &declaration, size_t elementBytes, size_t count)
    {
        const size_t offset = Align(bytes_.size(), elementBytes);
        bytes_.resize(offset + elementBytes * count);
        fields_ += declaration + "; ";
        return offset;
    }

    template <typename T>
    T *Field(size_t offset)
    {
        return reinterpret_cast<T *>(bytes_.data() + offset);
    }

private:
    friend struct op_sim::TilingClass;
    static constexpr size_t STRUCT_ALIGNMENT = 8;
    static size_t Align(size_t size, size_t step) { return (size + step - 1) / step * step; }

    std::vector<uint8_t> bytes_;
    std::string fields_;
};
}  // namespace optiling

namespace op_sim {
struct TilingClass {
    TilingClass(const char *type, const char *name, const optiling::TilingDef &tiling)
    {
        GetRegistry().tilingStructs[type] = {name, tiling.fields_};
    }
};
}  // namespace op_sim

#define BEGIN_TILING_DATA_DEF(name) class name : public optiling::TilingDef {
#define END_TILING_DATA_DEF \
    }                       \
    ;

#define TILING_DATA_FIELD_DEF(type, name)    \
public:                                      \
    void set_##name(type value)              \
    {                                        \
        *Field<type>(name##Offset_) = value; \
    }                                        \
    type get_##name()                        \
    {                                        \
        return *Field<type>(name##Offset_);  \
    }                                        \
                                             \
private:                                     \
    size_t name##Offset_ = AddField(#type " " #name, sizeof(type), 1);

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                \
public:                                                             \
    void set_##name(const type *values)                             \
    {                                                               \
        std::memmove(get_##name(), values, sizeof(type) * (count)); \
    }                                                               \
    type *get_##name()                                              \
    {                                                               \
        return Field<type>(name##Offset_);                          \
    }                                                               \
                                                                    \
private:                                                            \
    size_t name##Offset_ = AddField(#type " " #name "[" + std::to_string(count) + "]", sizeof(type), count);

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) static_assert(false, "a struct inside tiling data is not modelled");

#define REGISTER_TILING_DATA_CLASS(type, name) \
    [[maybe_unused]] static const op_sim::TilingClass g_tilingClass##type(#type, #name, name());

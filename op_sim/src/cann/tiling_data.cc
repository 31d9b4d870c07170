#include "cann/tiling_data.h"

#include <stdexcept>
#include <utility>

#include "exe_graph/runtime/tiling_context.h"
#include "model/round_up.h"
#include "model/text.h"
#include "register/tilingdata_base.h"

namespace {
constexpr size_t STRUCT_ALIGNMENT = 8;
thread_local op_sim::TilingActivity g_activity;
}  // namespace

namespace optiling {
TilingDef::TilingDef(const char *name, const char *file) : layout_{name, file} {}
TilingDef::TilingDef(const TilingDef &) = default;
TilingDef &TilingDef::operator=(const TilingDef &) = default;
TilingDef::~TilingDef() = default;

size_t TilingDef::GetDataSize() const
{
    return layout_.bytes;
}

TilingDef &TilingDef::At(const Member &member)
{
    return *reinterpret_cast<TilingDef *>(reinterpret_cast<char *>(this) + member.distance);
}

void TilingDef::SaveToBuffer(void *data, size_t capacity)
{
    if (GetDataSize() > capacity) {
        throw std::length_error(op_sim::Concat("SaveToBuffer is given room for ", capacity, " bytes, but ",
                                               layout_.name, " has ", GetDataSize()));
    }
    std::memmove(data, OpSimField(0), GetDataSize());
    for (const Member &member : members_) {
        At(member).SaveToBuffer(static_cast<uint8_t *>(data) + member.offset, capacity - member.offset);
    }
    g_activity.saved = true;
}

void TilingDef::SetDataPtr(void *data)
{
    if (data == nullptr) {
        return;
    }
    external_ = static_cast<uint8_t *>(data);
    for (const Member &member : members_) {
        At(member).SetDataPtr(external_ + member.offset);
    }
    g_activity.saved = true;
}

size_t TilingDef::OpSimAdd(const char *type, const char *name, size_t elementBytes, size_t count, char kind)
{
    const auto end = [](const op_sim::TilingStruct::Field &field) {
        return field.offset + field.elementBytes * std::max<size_t>(field.count, 1);
    };
    const size_t used = layout_.fields.empty() ? 0 : end(layout_.fields.back());
    const size_t offset = op_sim::RoundUp(used, kind == 'V' ? STRUCT_ALIGNMENT : elementBytes);
    layout_.fields.push_back({type, name, offset, elementBytes, count, kind, nullptr});
    layout_.bytes = op_sim::RoundUp(end(layout_.fields.back()), STRUCT_ALIGNMENT);
    bytes_.resize(layout_.bytes);
    return offset;
}

size_t TilingDef::OpSimAdd(const char *name, TilingDef &member)
{
    const size_t offset = OpSimAdd(member.GetTilingClassName(), name, member.GetDataSize(), 0, 'V');
    layout_.fields.back().nested = std::make_shared<op_sim::TilingStruct>(member.layout_);
    members_.push_back({reinterpret_cast<char *>(&member) - reinterpret_cast<char *>(this), offset});
    return offset;
}

void TilingDef::OpSimSet(size_t offset, const void *value, size_t bytes)
{
    std::memmove(OpSimField(offset), value, bytes);
    g_activity.setField = true;
}

void *TilingDef::OpSimField(size_t offset)
{
    return (external_ == nullptr ? bytes_.data() : external_) + offset;
}
}  // namespace optiling

namespace op_sim {
struct TilingAccess {
    static const TilingStruct &Layout(const optiling::TilingDef &tiling) { return tiling.layout_; }
};

bool RegisterTilingClass(const char *owner, const optiling::TilingDef &tiling)
{
    GetRegistry().tilingStructs[owner] = TilingAccess::Layout(tiling);
    return true;
}

TilingActivity TakeTilingActivity()
{
    return std::exchange(g_activity, {});
}
}  // namespace op_sim

void *gert::TilingData::Expand(size_t size)
{
    if (size_ > bytes_.size() || size > bytes_.size() - size_) {
        return nullptr;
    }
    return bytes_.data() + std::exchange(size_, size_ + size);
}

size_t *gert::TilingContext::GetWorkspaceSizes(size_t count)
{
    constexpr size_t capacity = 16;
    if (count > capacity) {
        return nullptr;
    }
    result_.workspaces.reserve(capacity);
    result_.workspaces.resize(count);
    return result_.workspaces.data();
}

#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {
class TilingData {
public:
    size_t GetCapacity() const { return sizeof(bytes_); }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void *GetData() { return bytes_; }
    const void *GetData() const { return bytes_; }

private:
    alignas(8) uint8_t bytes_[2048] = {};  // GE's default capacity
    size_t size_ = 0;
};
}  // namespace gert

namespace op_sim {
struct TilingResult {
    uint32_t blockDim = 0;
    uint64_t key = 0;
    std::vector<size_t> workspaces;
    gert::TilingData data;
};
}  // namespace op_sim

namespace gert {
class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(op_sim::NodeState &node, fe::PlatFormInfos *platform, op_sim::TilingResult &result)
        : ExtendedKernelContext(node), platform_(platform), result_(result)
    {
    }

    const StorageShape *GetInputShape(size_t index) const { return Input(index, &op_sim::TensorState::shape); }
    const StorageShape *GetOutputShape(size_t index) const { return Output(index, &op_sim::TensorState::shape); }
    const Tensor *GetInputTensor(size_t index) const { return InputTensor(index); }
    fe::PlatFormInfos *GetPlatformInfo() const { return platform_; }
    uint32_t GetBlockDim() const { return result_.blockDim; }
    uint64_t GetTilingKey() const { return result_.key; }
    size_t GetWorkspaceNum() const { return result_.workspaces.size(); }
    TilingData *GetRawTilingData() { return &result_.data; }

    ge::graphStatus SetBlockDim(uint32_t blockDim)
    {
        result_.blockDim = blockDim;
        return ge::GRAPH_SUCCESS;
    }

    ge::graphStatus SetTilingKey(uint64_t key)
    {
        result_.key = key;
        return ge::GRAPH_SUCCESS;
    }

    size_t *GetWorkspaceSizes(size_t count)
    {
        constexpr size_t capacity = 16;
        if (count > capacity) {
            return nullptr;
        }
        result_.workspaces.reserve(capacity);
        result_.workspaces.resize(count);
        return result_.workspaces.data();
    }

    template <typename T>
    T *GetTilingData()
    {
        if (sizeof(T) > result_.data.GetCapacity()) {
            return nullptr;
        }
        result_.data.SetDataSize(sizeof(T));
        return static_cast<T *>(result_.data.GetData());
    }

private:
    fe::PlatFormInfos *platform_;
    op_sim::TilingResult &result_;
};
}  // namespace gert

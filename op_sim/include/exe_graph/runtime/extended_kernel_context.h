#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/shape.h"

namespace gert {
class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return dtype_; }
    void SetDataType(ge::DataType dtype) { dtype_ = dtype; }
    ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
    ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }

private:
    ge::DataType dtype_ = ge::DT_UNDEFINED;
};

// Shape and dtype only: tiling that depends on values is not modelled.
class Tensor {
public:
    const StorageShape &GetShape() const { return shape; }
    const Shape &GetStorageShape() const { return shape.GetStorageShape(); }
    const Shape &GetOriginShape() const { return shape.GetOriginShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return static_cast<size_t>(GetShapeSize() * ge::GetSizeByDataType(GetDataType())); }
    ge::DataType GetDataType() const { return desc.GetDataType(); }

protected:
    CompileTimeTensorDesc desc;
    StorageShape shape;
};
}  // namespace gert

namespace op_sim {
struct TensorState : gert::Tensor {
    using Tensor::desc;
    using Tensor::shape;

    bool hasRange = false;
    gert::Shape min;
    gert::Shape max;
    gert::Range<gert::Shape> range;  // set for the time of range inference
};

// What the contexts of one node read and write.
struct NodeState {
    std::string name;
    std::string type;
    std::vector<TensorState> inputs;
    std::vector<TensorState> outputs;
    gert::RuntimeAttrs attributes;
};
}  // namespace op_sim

namespace gert {
class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(op_sim::NodeState &node) : node_(node) {}

    const ge::char_t *GetNodeName() const { return node_.name.c_str(); }
    const ge::char_t *GetNodeType() const { return node_.type.c_str(); }
    size_t GetComputeNodeInputNum() const { return node_.inputs.size(); }
    size_t GetComputeNodeOutputNum() const { return node_.outputs.size(); }
    const CompileTimeTensorDesc *GetInputDesc(size_t index) const { return Input(index, &op_sim::TensorState::desc); }
    const CompileTimeTensorDesc *GetOutputDesc(size_t index) const { return Output(index, &op_sim::TensorState::desc); }

    const RuntimeAttrs *GetAttrs() const { return &node_.attributes; }

protected:
    const Tensor *InputTensor(size_t index) const
    {
        return index < node_.inputs.size() ? &node_.inputs[index] : nullptr;
    }

    template <typename T, typename Owner>
    T *Input(size_t index, T Owner::*member) const
    {
        return index < node_.inputs.size() ? &(node_.inputs[index].*member) : nullptr;
    }

    template <typename T, typename Owner>
    T *Output(size_t index, T Owner::*member) const
    {
        return index < node_.outputs.size() ? &(node_.outputs[index].*member) : nullptr;
    }

private:
    op_sim::NodeState &node_;
};
}  // namespace gert

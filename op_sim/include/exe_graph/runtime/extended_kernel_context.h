#pragma once

#include "exe_graph/runtime/shape.h"
#include "graph/operator.h"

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
}  // namespace gert

namespace op_sim {
struct TensorState {
    gert::CompileTimeTensorDesc desc;
    gert::StorageShape shape;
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

protected:
    template <typename T>
    T *Input(size_t index, T op_sim::TensorState::*member) const
    {
        return index < node_.inputs.size() ? &(node_.inputs[index].*member) : nullptr;
    }

    template <typename T>
    T *Output(size_t index, T op_sim::TensorState::*member) const
    {
        return index < node_.outputs.size() ? &(node_.outputs[index].*member) : nullptr;
    }

private:
    op_sim::NodeState &node_;
};
}  // namespace gert

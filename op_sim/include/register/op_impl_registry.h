#pragma once

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "op_sim/registry.h"

namespace gert {
class TilingParseContext;

class OpImplRegisterV2 {
public:
    using InferShapeKernelFunc = uint32_t (*)(InferShapeContext *);
    using InferShapeRangeKernelFunc = uint32_t (*)(InferShapeRangeContext *);
    using InferDataTypeKernelFunc = uint32_t (*)(InferDataTypeContext *);
    using TilingKernelFunc = uint32_t (*)(TilingContext *);

    explicit OpImplRegisterV2(const ge::char_t *type) : functions_(&op_sim::GetRegistry().functions[type]) {}

    OpImplRegisterV2 &InferShape(InferShapeKernelFunc function) { return Set(functions_->inferShape, function); }
    OpImplRegisterV2 &InferShapeRange(InferShapeRangeKernelFunc function)
    {
        return Set(functions_->inferShapeRange, function);
    }
    OpImplRegisterV2 &InferDataType(InferDataTypeKernelFunc function)
    {
        return Set(functions_->inferDataType, function);
    }

    OpImplRegisterV2 &Tiling(TilingKernelFunc function) { return Set(functions_->tiling, function); }

    // GE ignores a tiling function that comes without this. What it would parse is not modelled.
    template <typename CompileInfo>
    OpImplRegisterV2 &TilingParse(uint32_t (*)(TilingParseContext *))
    {
        functions_->hasTilingParse = true;
        return *this;
    }

private:
    template <typename Function>
    OpImplRegisterV2 &Set(Function &slot, Function function)
    {
        slot = function == nullptr ? slot : function;
        return *this;
    }

    op_sim::HostFunctions *functions_;
};
}  // namespace gert

#define IMPL_OP(type) \
    [[maybe_unused]] static gert::OpImplRegisterV2 OP_SIM_UNIQUE(g_impl, __COUNTER__) = gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING(type) gert::OpImplRegisterV2 g_tiling##type = gert::OpImplRegisterV2(#type)
#define IMPL_OP_INFERSHAPE(type) gert::OpImplRegisterV2 g_inferShape##type = gert::OpImplRegisterV2(#type)

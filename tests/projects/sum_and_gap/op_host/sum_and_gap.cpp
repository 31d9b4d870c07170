// msopgen's layout, with two outputs, an attribute and no ONNX plugin.
#include "register/op_def_registry.h"
#include "sum_and_gap_tiling.h"

namespace {
ge::graphStatus Tile(gert::TilingContext *context)
{
    optiling::SumAndGapTilingData tiling;
    tiling.set_length(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
    tiling.set_scale(*context->GetAttrs()->GetAttrPointer<float>(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShapes(gert::InferShapeContext *context)
{
    *context->GetOutputShape(0) = *context->GetOutputShape(1) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDtypes(gert::InferDataTypeContext *context)
{
    context->SetOutputDataType(0, context->GetInputDataType(0));
    return context->SetOutputDataType(1, context->GetInputDataType(0));
}
}  // namespace

namespace ops {
class SumAndGap : public OpDef {
public:
    explicit SumAndGap(const char *name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("sum").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("gap").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("scale").AttrType(OPTIONAL).Float(1.0f);
        SetInferShape(InferShapes).SetInferDataType(InferDtypes);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};

OP_ADD(SumAndGap);
}  // namespace ops

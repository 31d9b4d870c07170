// Named like the packaged operator, but for one dtype and one family of chips, with no broadcasting.
#include "../../common/like_input.h"
#include "../../op_kernel/add_custom/plan.h"

namespace {
ge::graphStatus Tile(gert::TilingContext *context)
{
    const int64_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    if (length != context->GetInputShape(1)->GetStorageShape().GetShapeSize()) {
        return ge::GRAPH_FAILED;
    }
    context->GetTilingData<AddPlan>()->length = length;
    return context->SetBlockDim(1);
}
}  // namespace

namespace ops {
class AddCustom : public OpDef {
public:
    explicit AddCustom(const char *name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Output("z").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        SetInferShape(ShapeLikeInput).SetInferDataType(DtypeLikeInput);
        AICore().SetTiling(Tile).AddConfig("ascend310p");
    }
};

OP_ADD(AddCustom);
}  // namespace ops

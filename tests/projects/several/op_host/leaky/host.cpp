#include "../../common/like_input.h"
#include "../../op_kernel/leaky/plan.h"

namespace {
ge::graphStatus Tile(gert::TilingContext *context)
{
    LeakyPlan *plan = context->GetTilingData<LeakyPlan>();
    plan->length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    plan->slope = *context->GetAttrs()->GetAttrPointer<float>(0);
    return context->SetBlockDim(1);
}
}  // namespace

namespace ops {
class Leaky : public OpDef {
public:
    explicit Leaky(const char *name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("slope").AttrType(OPTIONAL).Float(0.01f);
        SetInferShape(ShapeLikeInput).SetInferDataType(DtypeLikeInput);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};

OP_ADD(Leaky);
}  // namespace ops

// Forms that projects written for CANN use, and ours do not. The attribute is the tiling key.
#include "idioms_tiling.h"
#include "register/op_def_registry.h"

namespace optiling {
template <typename Tiling>
ge::graphStatus Save(Tiling &tiling, gert::TilingContext *context)
{
    tiling.set_count(context->GetInputTensor(0)->GetShapeSize());
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    return context->SetBlockDim(1);
}

static ge::graphStatus Tile(gert::TilingContext *context)
{
    CopyTiling copy;
    ScaleTiling scale;
    scale.set_scale(4);
    context->SetTilingKey(*context->GetAttrs()->GetInt(0));
    return context->GetTilingKey() == 0 ? Save(copy, context) : Save(scale, context);
}

static ge::graphStatus InferShape(gert::InferShapeContext *context)
{
    *context->GetOutputShape(0) = context->GetInputTensor(0)->GetOriginShape();
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class Idioms : public OpDef {
public:
    explicit Idioms(const char *name) : OpDef(name)
    {
        using namespace ge;
        const std::vector<DataType> dtypes{DT_FLOAT16, DT_FLOAT16, DT_BF16, DT_COMPLEX64, DT_FLOAT};
        const std::vector<Format> formats{FORMAT_ND, FORMAT_NCHW, FORMAT_ND, FORMAT_ND, FORMAT_FRACTAL_NZ};
        Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Input("unused").ParamType(REQUIRED).DataType(dtypes).Format(formats).Scalar();
        Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Attr("key").AttrType(REQUIRED).Int();
        SetInferShape(optiling::InferShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};

OP_ADD(Idioms);
}  // namespace ops

// An operator in msopgen's layout, with no plugin and no InferDataType. Its attribute `mishap` picks what goes wrong.
#include "mishap_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus Tile(gert::TilingContext *context)
{
    const std::string mishap = context->GetAttrs()->GetStr(0);
    const int64_t count = context->GetInputTensor(0)->GetShapeSize();
    if (mishap == "tiling crashes") {
        return context->GetInputShape(7)->GetStorageShape().GetDimNum();
    }
    while (mishap == "tiling loops") {
    }
    int16_t offsets[] = {1, 2, static_cast<int16_t>(*context->GetAttrs()->GetInt(2))};
    MishapTiling tiling;
    tiling.set_count(count);
    tiling.set_offsets(offsets);
    tiling.set_scale(*context->GetAttrs()->GetBool(3) ? -*context->GetAttrs()->GetFloat(1)
                                                      : *context->GetAttrs()->GetFloat(1));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());

    const std::vector<std::string> keys{"", "divides", "dereferences", "recurses", "loops", "counts for ever"};
    context->SetTilingKey(std::find(keys.begin(), keys.end(), mishap) - keys.begin());
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->GetWorkspaceSizes(1)[0] =
        count * sizeof(float) + (mishap == "forgets the system workspace" ? 0 : platform.GetLibApiWorkSpaceSize());
    return context->SetBlockDim(1);
}
}  // namespace optiling

namespace ops {
class MishapCustom : public OpDef {
public:
    explicit MishapCustom(const char *name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("mishap").AttrType(OPTIONAL).String("");
        Attr("scale").AttrType(REQUIRED).Float();
        Attr("offset").AttrType(OPTIONAL).Int(3);
        Attr("negate").AttrType(OPTIONAL).Bool(false);
        SetInferShape([](gert::InferShapeContext *context) {
            *context->GetOutputShape(0) = *context->GetInputShape(0);
            return ge::GRAPH_SUCCESS;
        });
        AICore().SetTiling(optiling::Tile).AddConfig("ascend310p");
    }
};

OP_ADD(MishapCustom);
}  // namespace ops

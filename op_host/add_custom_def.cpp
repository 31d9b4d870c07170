#include <vector>

#include "add_custom_tiling.h"
#include "register/op_def_registry.h"

namespace ops {
namespace {
using Dtypes = std::vector<ge::DataType>;

// `ports` is the OpDef, or the configuration of a chip that narrows it. All three tensors have one of `alike`, or
// else either input has one of `narrow` and the others are float32.
template <typename Ports>
void DeclarePorts(Ports &ports, const Dtypes &alike, const Dtypes &narrow)
{
    Dtypes x = alike;
    Dtypes y = alike;
    Dtypes z = alike;
    for (const ge::DataType dtype : narrow) {
        x.insert(x.end(), {dtype, ge::DT_FLOAT});
        y.insert(y.end(), {ge::DT_FLOAT, dtype});
        z.insert(z.end(), {ge::DT_FLOAT, ge::DT_FLOAT});
    }
    const std::vector<ge::Format> formats(z.size(), ge::FORMAT_ND);
    const auto declare = [&](OpParamDef &port, const Dtypes &dtypes) {
        port.ParamType(REQUIRED).DataType(dtypes).Format(formats).UnknownShapeFormat(formats);
    };
    // aclnn callers may pass strided views, and the kernel reads dense tensors.
    declare(ports.Input("x").AutoContiguous(), x);
    declare(ports.Input("y").AutoContiguous(), y);
    declare(ports.Output("z"), z);
}
}  // namespace

// Inference is registered beside REG_OP, in op_proto.
class AddCustom : public OpDef {
public:
    explicit AddCustom(const char *name) : OpDef(name)
    {
        DeclarePorts(*this,
                     {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_INT8, ge::DT_UINT8, ge::DT_INT16, ge::DT_UINT16,
                      ge::DT_INT32, ge::DT_UINT32, ge::DT_INT64, ge::DT_UINT64, ge::DT_BOOL},
                     {ge::DT_FLOAT16, ge::DT_BF16});
        AICore().SetTiling(optiling::TileAddCustom).AddConfig("ascend910b").AddConfig("ascend910_93");
        // A CANN without this header does not know the Ascend 950.
#if __has_include("platform/soc_spec.h")
        AICore().AddConfig("ascend950");
#endif

        // These chips only saturate, which rules out the wider unsigned and the 64-bit types.
        OpAICoreConfig inference;
        DeclarePorts(inference,
                     {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT8, ge::DT_UINT8, ge::DT_INT16, ge::DT_INT32, ge::DT_BOOL},
                     {ge::DT_FLOAT16});
        // What AddConfig turns on when it is given no configuration.
        inference.DynamicCompileStaticFlag(true)
            .DynamicFormatFlag(true)
            .DynamicRankSupportFlag(true)
            .DynamicShapeSupportFlag(true)
            .NeedCheckSupportFlag(false)
            .PrecisionReduceFlag(true);
        AICore().AddConfig("ascend310p", inference).AddConfig("ascend310b", inference);
    }
};

OP_ADD(AddCustom);
}  // namespace ops

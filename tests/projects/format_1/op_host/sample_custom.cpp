#include <algorithm>
#include <vector>

#include "../op_kernel/sample_custom_tiling_data.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
namespace {
// The kernel's queues: x, y and z. Count each tile-sized buffer that you add.
constexpr int64_t BUFFERS = 3 * SampleCustomOp::BUFFER_NUM;
// Cores that touch the same 512 bytes of GM are serialised, so shares and tiles are multiples of it.
constexpr int64_t UNIT_BYTES = 512;
// A core with less to do costs more to launch than it saves.
constexpr int64_t MIN_CORE_BYTES = 16384;
// Some instructions take the top of UB as scratch without asking.
constexpr int64_t RESERVED_UB_BYTES = 8192;

int64_t CeilDiv(int64_t value, int64_t step)
{
    return (value + step - 1) / step;
}

ge::graphStatus Tile(gert::TilingContext *context)
{
    const gert::StorageShape *shape = context->GetInputShape(0);
    const gert::CompileTimeTensorDesc *desc = context->GetInputDesc(0);
    auto *data = context->GetTilingData<SampleCustomOp::TilingData>();
    size_t *workspace = context->GetWorkspaceSizes(1);
    if (shape == nullptr || desc == nullptr || data == nullptr || workspace == nullptr ||
        context->GetPlatformInfo() == nullptr) {
        return ge::GRAPH_FAILED;
    }
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const int64_t maxCores = platform.GetCoreNumAiv();
    const int64_t maxTileUnits = (static_cast<int64_t>(ubBytes) - RESERVED_UB_BYTES) / BUFFERS / UNIT_BYTES;
    const int64_t length = shape->GetStorageShape().GetShapeSize();
    const int64_t elementBytes = ge::GetSizeByDataType(desc->GetDataType());
    if (maxCores < 1 || maxTileUnits < 1 || length < 0 || elementBytes < 1) {
        return ge::GRAPH_FAILED;
    }

    const int64_t unitLength = UNIT_BYTES / elementBytes;
    const int64_t units = std::max<int64_t>(1, CeilDiv(length, unitLength));
    const int64_t coreUnits = std::max(CeilDiv(units, maxCores), MIN_CORE_BYTES / UNIT_BYTES);
    data->length = length;
    data->coreLength = coreUnits * unitLength;
    data->tileLength = static_cast<uint32_t>(std::min(coreUnits, maxTileUnits) * unitLength);
    workspace[0] = 0;
    return context->SetBlockDim(static_cast<uint32_t>(CeilDiv(units, coreUnits)));
}
}  // namespace
}  // namespace optiling

namespace ops {
// Inference is registered beside REG_OP, in op_proto.
class SampleCustom : public OpDef {
public:
    explicit SampleCustom(const char *name) : OpDef(name)
    {
        const std::vector<ge::DataType> dtypes{ge::DT_FLOAT, ge::DT_FLOAT16};
        const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
        const auto declare = [&](OpParamDef &port) {
            port.ParamType(REQUIRED).DataType(dtypes).Format(formats).UnknownShapeFormat(formats);
        };
        // aclnn callers may pass strided views, and the kernel reads dense tensors.
        declare(Input("x").AutoContiguous());
        declare(Input("y").AutoContiguous());
        declare(Output("z"));
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b").AddConfig("ascend910_93").AddConfig("ascend310b");
    }
};

OP_ADD(SampleCustom);
}  // namespace ops

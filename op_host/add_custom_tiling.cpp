#include "add_custom_tiling.h"

#include <cstdio>

#include "add_custom_platform.h"

namespace optiling {
namespace {
ge::graphStatus Refuse(const gert::TilingContext *context, const std::string &reason)
{
    const char *node = context->GetNodeName();
    fprintf(stderr, "AddCustom node '%s': cannot tile: %s\n", node == nullptr ? "" : node, reason.c_str());
    return ge::GRAPH_FAILED;
}

std::vector<int64_t> Dims(const gert::StorageShape &storage)
{
    const gert::Shape &shape = storage.GetStorageShape();
    std::vector<int64_t> dims;
    for (size_t i = 0; i < shape.GetDimNum(); ++i) {
        dims.push_back(shape.GetDim(i));
    }
    return dims;
}
}  // namespace

ge::graphStatus TileAddCustom(gert::TilingContext *context)
{
    const gert::StorageShape *x = context->GetInputShape(0);
    const gert::StorageShape *y = context->GetInputShape(1);
    // An input that is narrower than the output is scheduled as if it were not; see op_kernel/add_custom_widener.h.
    const gert::CompileTimeTensorDesc *desc = context->GetOutputDesc(0);
    auto *data = context->GetTilingData<AddCustomOp::AddCustomTilingData>();
    size_t *workspace = context->GetWorkspaceSizes(1);
    if (x == nullptr || y == nullptr || desc == nullptr || data == nullptr || workspace == nullptr ||
        context->GetPlatformInfo() == nullptr) {
        return Refuse(context, "the tiling context lacks a tensor, the platform or room for the result");
    }
    const ge::DataType dtype = desc->GetDataType();
    const int elementBytes = ge::GetSizeByDataType(dtype);
    if (elementBytes != 1 && elementBytes != 2 && elementBytes != 4 && elementBytes != 8) {
        return Refuse(context, "GE data type " + std::to_string(static_cast<int>(dtype)) + " is not supported");
    }

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const AddCustomOp::Schedule schedule = AddCustomOp::ScheduleOn(
        platform, Dims(*x), Dims(*y), static_cast<uint32_t>(elementBytes), dtype == ge::DT_BF16);
    if (!schedule.error.empty()) {
        return Refuse(context, schedule.error);
    }
    *data = schedule.data;
    workspace[0] = 0;
    // There is one kernel, but not every caller clears the key.
    if (context->SetTilingKey(0) != ge::GRAPH_SUCCESS) {
        return ge::GRAPH_FAILED;
    }
    return context->SetBlockDim(schedule.blockDim);
}
}  // namespace optiling

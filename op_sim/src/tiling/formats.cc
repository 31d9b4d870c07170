// The tiling helpers of Transpose and TransData.
#include "model/formats.h"

#include "tiling/helpers.h"

using namespace op_sim;

namespace AscendC {
namespace {
constexpr char HEADS[] = "{B, N, S, H / N}";

// The fields that give the shape are where CANN has them. The others steer CANN's own code, and stay 0.
tiling::ConfusionTransposeTiling Plan(OP_SIM_SHAPE, uint32_t scratchBytes, uint32_t number)
{
    const auto type = static_cast<TransposeType>(number);
    const uint32_t perBlock = BLOCK_BYTES / Width(typeSize);
    if (number >= 1 && type < TransposeType::TRANSPOSE_ND2ND_ONLY) {
        const auto [batches, heads, rows, width] = Dims<4>(srcShape, HEADS);
        tiling::ConfusionTransposeTiling plan{perBlock, batches, heads, width};
        if (type > TransposeType::TRANSPOSE_NZ2NZ_0213) {
            (type == TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N ? plan.param7 : plan.param6) = Bytes32(Fractals(rows));
            return plan;
        }
        plan.param3 = Bytes32(RoundUp(width, FRACTAL));
        plan.param4 = Bytes32(RoundUp(rows, FRACTAL));
        plan.param6 = Bytes32(scratchBytes / typeSize / (FRACTAL * FRACTAL) * (FRACTAL * FRACTAL));
        return plan.param6 != 0 ? plan : tiling::ConfusionTransposeTiling{};
    }
    if (type == TransposeType::TRANSPOSE_ND2ND_ONLY ||
        (type == TransposeType::TRANSPOSE_ND2ND_021 && srcShape.GetDimNum() == 2)) {
        const auto [rows, columns] = Dims<2>(srcShape, "{H, W}");
        return {type == TransposeType::TRANSPOSE_ND2ND_ONLY ? perBlock : 1, rows, columns};
    }
    if (type >= TransposeType::TRANSPOSE_ND2ND_021 && type <= TransposeType::TRANSPOSE_ND2ND_210) {
        const auto [planes, rows, columns] = Dims<3>(srcShape, "{N, H, W}");
        return {planes, rows, columns};
    }
    return {};
}

FormatDims InFormat(const ge::Shape &shape, DataFormat format)
{
    FormatDims formatted{format, {}};
    for (size_t i = 0; i < RankOf(format) && shape.GetDimNum() == RankOf(format); ++i) {
        formatted.dims[i] = Bytes32(static_cast<uint64_t>(std::max<int64_t>(shape.GetDim(i), 0)));
    }
    return formatted;
}
}  // namespace

#define OP_SIM_DEFINE_TRANSPOSE(Name)                                                                                 \
    void Get##Name##MaxMinTmpSize(OP_SIM_SHAPE, uint32_t transposeType, OP_SIM_SIZES)                                 \
    {                                                                                                                 \
        const uint32_t rows = transposeType == 1 || transposeType == 2 ? Dims<4>(srcShape, HEADS)[2] : 0;             \
        Answer(TransposeSpace(static_cast<TransposeType>(transposeType), rows, Width(typeSize)), maxValue, minValue); \
    }                                                                                                                 \
    void Get##Name##TilingInfo(const ge::Shape &srcShape, uint32_t scratchBytes, uint32_t typeSize,                   \
                               uint32_t transposeType, filled::ConfusionTransposeTiling tiling)                       \
    {                                                                                                                 \
        tiling.Set(Plan(srcShape, typeSize, scratchBytes, transposeType));                                            \
    }
OP_SIM_DEFINE_TRANSPOSE(Transpose)
OP_SIM_DEFINE_TRANSPOSE(ConfusionTranspose)

void GetConfusionTransposeOnlyTilingInfo(const ge::Shape &srcShape, uint32_t scratchBytes, uint32_t typeSize,
                                         filled::ConfusionTransposeTiling tiling)
{
    tiling.Set(Plan(srcShape, typeSize, scratchBytes, static_cast<uint32_t>(TransposeType::TRANSPOSE_ND2ND_ONLY)));
}

bool GetTransDataMaxMinTmpSize(OP_SIM_PLATFORM, const ge::Shape &srcShape, const ge::Shape &dstShape,
                               ge::DataType dataType, const TransDataConfig &config, OP_SIM_SIZES)
{
    const Support &support = RowOf(High::TransData).support;
    const Arch arch = ArchOf(platform).id;
    const Volume volume(InFormat(dstShape, config.dstFormat), InFormat(srcShape, config.srcFormat));
    return std::any_of(support.begin(), support.end(), [&](const Supported &each) { return each.arch == arch; }) &&
           ge::GetSizeByDataType(dataType) == 2 && Converts(config) && volume.Agrees() &&
           Answer(volume.Space(), maxValue, minValue);
}
}  // namespace AscendC

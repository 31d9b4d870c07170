// The tiling helpers of the calls that reduce, sort, reshape, mask or quantise a matrix.
#include "base/dlog_pub.h"
#include "tiling/helpers.h"

using namespace op_sim;

namespace AscendC {
namespace {
constexpr char MATRIX[] = "{rows, columns}";

Scratch ByteSelect(OP_SIM_SELECT_SHAPES)
{
    const ge::Shape &tensor = Elements(src0Shape) <= 1 ? src1Shape : src0Shape;
    const uint32_t maskColumns = Rows(maskShape).columns;
    Width(typeSize);
    return scratch::ByteSelect(Elements(tensor), maskTypeSize,
                               !isReuseMask && maskColumns > 1 && maskColumns != Rows(tensor).columns);
}

Scratch AntiQuant(const ge::Shape &source, const ge::Shape &scales, bool transposed, ge::DataType, ge::DataType result)
{
    return scratch::AntiQuant(Elements(source), Dims<1>(source, MATRIX)[0], std::max<uint64_t>(Elements(scales), 1),
                              transposed, result == ge::DT_FLOAT16);
}
}  // namespace

// Some calls have a helper for both sizes, and one for each.
#define OP_SIM_LIST(...) __VA_ARGS__
#define OP_SIM_THREE(Name, parameters, sizes)                           \
    void Get##Name##MaxMinTmpSize(OP_SIM_LIST parameters, OP_SIM_SIZES) \
    {                                                                   \
        Answer(sizes, maxValue, minValue);                              \
    }                                                                   \
    uint32_t Get##Name##MaxTmpSize parameters                           \
    {                                                                   \
        return Bytes32((sizes).most);                                   \
    }                                                                   \
    uint32_t Get##Name##MinTmpSize parameters                           \
    {                                                                   \
        return Bytes32((sizes).least);                                  \
    }
OP_SIM_THREE(SelectWithBytesMask, (OP_SIM_SELECT_SHAPES),
             ByteSelect(src0Shape, src1Shape, typeSize, maskShape, maskTypeSize, isReuseMask))
OP_SIM_THREE(Select, (OP_SIM_SELECT_SHAPES),
             ByteSelect(src0Shape, src1Shape, typeSize, maskShape, maskTypeSize, isReuseMask))
OP_SIM_THREE(DropOut, (const ge::Shape &srcShape, uint32_t, bool), scratch::DropOut(Elements(srcShape)))
OP_SIM_THREE(AscendAntiQuant, (OP_SIM_ANTIQUANT_SHAPES),
             AntiQuant(srcShape, scaleShape, isTranspose, inputType, outputType))

#define OP_SIM_DEFINE_REDUCTION(Name)                                                                             \
    void Get##Name##MaxMinTmpSize(const ge::Shape &srcShape, ge::DataType dataType, ReducePattern pattern, bool,  \
                                  bool isReuseSource, OP_SIM_SIZES)                                               \
    {                                                                                                             \
        const auto [rows, columns] = Dims<2>(srcShape, MATRIX);                                                   \
        const uint32_t bytes = Width(static_cast<uint32_t>(ge::GetSizeByDataType(dataType)));                     \
        Answer(scratch::Reduction(High::Name, rows, columns, bytes, pattern == ReducePattern::AR, isReuseSource), \
               maxValue, minValue);                                                                               \
    }
OP_SIM_REDUCTION_HELPERS(OP_SIM_DEFINE_REDUCTION)

void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool, OP_SIM_SIZES)
{
    Answer(scratch::Sum(n, Width(typeSize)), maxValue, minValue);
}

void GetMeanMaxMinTmpSize(uint32_t n, uint32_t typeSize, uint32_t accTypeSize, bool, OP_SIM_SIZES)
{
    Answer(scratch::Mean(n, Width(typeSize), Width(accTypeSize)), maxValue, minValue);
}

void GetMeanTmpBufferFactorSize(uint32_t, OP_SIM_FACTORS)
{
    maxLiveNodeCount = 1;
    extraBuf = 0;
}

void GetCumSumMaxMinTmpSize(OP_SIM_SHAPE, bool isLastAxis, bool, OP_SIM_SIZES)
{
    const auto [rows, columns] = Dims<2>(srcShape, MATRIX);
    Answer(scratch::CumSum(rows, columns, Width(typeSize), isLastAxis), maxValue, minValue);
}

void GetReduceXorSumMaxMinTmpSize(const ge::Shape &srcShape, uint32_t, bool isReuseSource, OP_SIM_SIZES)
{
    Answer(scratch::XorSum(Elements(srcShape), isReuseSource), maxValue, minValue);
}

uint32_t GetSortTmpSize(OP_SIM_PLATFORM, uint32_t count, uint32_t typeSize)
{
    return count * scratch::SortRecordBytes(ArchOf(platform), Width(typeSize));
}

uint32_t GetConcatTmpSize(OP_SIM_PLATFORM, uint32_t count, uint32_t typeSize)
{
    return ArchOf(platform).Has(Capability::REGION_PROPOSALS) ? GetSortTmpSize(platform, count, typeSize) : 0;
}

// As in CANN, a refusal is only logged, and the sizes keep what they held.
void GetSortMaxMinTmpSize(const ge::Shape &srcShape, ge::DataType valueType, ge::DataType indexType, bool isReuseSource,
                          const SortConfig &config, OP_SIM_SIZES)
{
    if (!CurrentArch().Has(Capability::REGISTER_BASED) || (config.hasSrcIndex && !config.hasDstIndex)) {
        DlogRecord(ASCENDCKERNEL, DLOG_ERROR,
                   "GetSortMaxMinTmpSize gives no sizes: it is for the Ascend 950 alone, and hasSrcIndex needs "
                   "hasDstIndex. For Sort with no SortConfig, use GetSortTmpSize.");
        return;
    }
    const auto bytes = [](ge::DataType type) { return static_cast<uint32_t>(ge::GetSizeByDataType(type)); };
    Answer(scratch::SortValues(Elements(srcShape), bytes(valueType), config.hasDstIndex,
                               config.hasSrcIndex ? bytes(indexType) : 0, config.type == SortType::MERGE_SORT,
                               isReuseSource),
           maxValue, minValue);
}

bool GetTopKMaxMinTmpSize(OP_SIM_PLATFORM, int32_t inner, int32_t outter, bool, bool isInitIndex, TopKMode mode,
                          bool isLargest, uint32_t typeSize, OP_SIM_SIZES)
{
    const Extent extent = Rows(ge::Shape({outter, inner}));
    return Answer(
        scratch::TopK(ArchOf(platform), extent, Width(typeSize), isInitIndex, mode == TopKMode::TOPK_NSMALL, isLargest),
        maxValue, minValue);
}

// The other fields steer CANN's own code, and stay 0.
bool TopKTilingFunc(OP_SIM_PLATFORM, int32_t inner, int32_t outter, int32_t k, uint32_t typeSize, bool isInitIndex,
                    TopKMode mode, bool isLargest, filled::TopkTiling tiling)
{
    uint32_t most = 0;
    uint32_t least = 0;
    GetTopKMaxMinTmpSize(platform, inner, outter, false, isInitIndex, mode, isLargest, typeSize, most, least);
    tiling::TopkTiling plan{static_cast<int32_t>(least / typeSize), inner * outter};
    plan.kAlignFourBytes = (k + 7) / 8 * 8;
    plan.kAlignTwoBytes = (k + 15) / 16 * 16;
    tiling.Set(plan);
    return true;
}

void GetBroadCastMaxMinTmpSize(OP_SIM_PLATFORM, const ge::Shape &srcShape, const ge::Shape &dstShape, uint32_t typeSize,
                               bool, OP_SIM_SIZES)
{
    Answer(scratch::Broadcast(ArchOf(platform).id, Rows(dstShape), Rows(srcShape), Width(typeSize)), maxValue,
           minValue);
}

void GetPadMaxMinTmpSize(const ge::Shape &srcShape, uint32_t, OP_SIM_SIZES)
{
    Answer(scratch::Pad(Elements(srcShape)), maxValue, minValue);
}

void PadTilingFunc(const ge::Shape &srcShape, const ge::Shape &originShape, uint32_t, uint32_t,
                   filled::PadTiling tiling)
{
    const auto [rows, columns] = Dims<2>(srcShape, MATRIX);
    tiling.Set(tiling::PadTiling{rows, columns, Dims<2>(originShape, MATRIX)[1]});
}

void GetUnPadMaxMinTmpSize(OP_SIM_PLATFORM, const ge::Shape &srcShape, uint32_t, OP_SIM_SIZES)
{
    Answer(scratch::UnPad(ArchOf(platform).id, Elements(srcShape)), maxValue, minValue);
}

void UnPadTilingFunc(const ge::Shape &srcShape, uint32_t, uint32_t, filled::UnPadTiling tiling)
{
    const auto [rows, columns] = Dims<2>(srcShape, MATRIX);
    tiling.Set(tiling::UnPadTiling{rows, columns});
}

void GetArithProgressionMaxMinTmpSize(OP_SIM_SIZES)
{
    Answer(0, maxValue, minValue);
}

void GetArangeMaxMinTmpSize(OP_SIM_SIZES)
{
    Answer(0, maxValue, minValue);
}

void GetAscendQuantMaxMinTmpSize(const ge::Shape &srcShape, uint32_t, OP_SIM_SIZES)
{
    Answer(scratch::Quant(Elements(srcShape)), maxValue, minValue);
}

void GetAscendQuantTmpBufferFactorSize(OP_SIM_FACTORS)
{
    maxLiveNodeCount = 2;
    extraBuf = 0;
}

void GetAscendDequantMaxMinTmpSize(const ge::Shape &srcShape, uint32_t, OP_SIM_SIZES)
{
    const Extent extent = Rows(srcShape);
    Answer(scratch::Dequant(extent.rows, extent.pitch), maxValue, minValue);
}

// Here CANN counts the extra space in floats.
void GetAscendDequantTmpBufferFactorSize(const ge::Shape &srcShape, OP_SIM_FACTORS)
{
    const bool isMatrix = srcShape.GetDimNum() > 1;
    maxLiveNodeCount = isMatrix ? 1 : 2;
    extraBuf = Bytes32(scratch::Dequant(0, 0).least / sizeof(float)) + (isMatrix ? Rows(srcShape).pitch : 0);
}

void GetAscendAntiQuantTmpBufferFactorSize(OP_SIM_ANTIQUANT_SHAPES, OP_SIM_FACTORS)
{
    const uint32_t least = GetAscendAntiQuantMinTmpSize(srcShape, scaleShape, isTranspose, inputType, outputType);
    maxLiveNodeCount = least != 0 && Elements(scaleShape) <= 1 ? 1 : 0;
    extraBuf = maxLiveNodeCount == 0 ? least : 0;
}

void GetQuantizeMaxMinTmpSize(OP_SIM_SHAPE, OP_SIM_SIZES)
{
    GetAscendQuantMaxMinTmpSize(srcShape, typeSize, maxValue, minValue);
}

void GetQuantizeTmpBufferFactorSize(OP_SIM_FACTORS)
{
    GetAscendQuantTmpBufferFactorSize(maxLiveNodeCount, extraBuf);
}

void GetDequantizeMaxMinTmpSize(OP_SIM_SHAPE, OP_SIM_SIZES)
{
    GetAscendDequantMaxMinTmpSize(srcShape, typeSize, maxValue, minValue);
}

void GetDequantizeTmpBufferFactorSize(const ge::Shape &srcShape, OP_SIM_FACTORS)
{
    GetAscendDequantTmpBufferFactorSize(srcShape, maxLiveNodeCount, extraBuf);
}

void GetAntiQuantizeMaxMinTmpSize(const ge::Shape &, const ge::Shape &, bool, ge::DataType, ge::DataType, OP_SIM_SIZES)
{
    Answer(0, maxValue, minValue);
}

void GetAntiQuantizeTmpBufferFactorSize(const ge::Shape &, const ge::Shape &, ge::DataType, ge::DataType,
                                        OP_SIM_FACTORS)
{
    maxLiveNodeCount = 0;
    extraBuf = 0;
}
}  // namespace AscendC

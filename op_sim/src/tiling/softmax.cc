// The tiling helpers of softmax and its kin. Each call's scratch space is so much for each row in hand.
#include "ascendc/high/softmax_split.h"
#include "tiling/helpers.h"

using namespace op_sim;

namespace AscendC {
namespace {
struct Split {
    Split(OP_SIM_SHAPE, uint32_t (*floatsPerRow)(uint32_t, uint32_t, bool), bool option)
        : extent(Rows(srcShape)),
          block(BLOCK_BYTES / Width(typeSize)),
          least(floatsPerRow(extent.pitch, block, option) * sizeof(float)),
          most(Bytes32(uint64_t{least} * extent.rows))
    {
    }

    template <typename Tiling = tiling::SoftMaxTiling>
    Tiling In(uint32_t bytes) const
    {
        const uint32_t atOnce = Detail::RowsAtOnce(extent.rows, extent.pitch, bytes / least, true);
        return Detail::SplitRows<Tiling>(extent.rows, extent.pitch, block, atOnce);
    }

    Extent extent;
    uint32_t block, least, most;
};

uint32_t FlashV2Bytes(uint32_t rows, uint32_t columns, uint32_t typeSize, uint32_t sumTypeSize, bool basicBlock)
{
    const uint64_t floats =
        Detail::FlashV2Row(columns, BLOCK_BYTES / Width(sumTypeSize), Width(typeSize) == 2, basicBlock);
    return Bytes32(rows * floats * sizeof(float));
}
}  // namespace

#define OP_SIM_DEFINE_SOFTMAX(Name, options, floatsPerRow, option)            \
    uint32_t Get##Name##MaxTmpSize(OP_SIM_SHAPE, OP_SIM_LIST options)         \
    {                                                                         \
        return Split(srcShape, typeSize, Detail::floatsPerRow, option).most;  \
    }                                                                         \
    uint32_t Get##Name##MinTmpSize(OP_SIM_SHAPE, OP_SIM_LIST options)         \
    {                                                                         \
        return Split(srcShape, typeSize, Detail::floatsPerRow, option).least; \
    }
#define OP_SIM_LIST(...) __VA_ARGS__
OP_SIM_DEFINE_SOFTMAX(SoftMax, (bool), FlashRow, false)
OP_SIM_DEFINE_SOFTMAX(LogSoftMax, (bool), FlashRow, false)
OP_SIM_DEFINE_SOFTMAX(SoftMaxFlash, (bool isUpdate, bool), FlashRow, isUpdate)
OP_SIM_DEFINE_SOFTMAX(SoftMaxGrad, (bool isFront, bool), GradRow, isFront)

void SoftMaxTilingFunc(OP_SIM_SHAPE, uint32_t scratchBytes, filled::SoftMaxTiling tiling)
{
    SoftMaxFlashTilingFunc(srcShape, typeSize, scratchBytes, tiling, false);
}

void LogSoftMaxTilingFunc(OP_SIM_SHAPE, uint32_t scratchBytes, filled::LogSoftMaxTiling tiling)
{
    tiling.Set(Split(srcShape, typeSize, Detail::FlashRow, false).In<tiling::LogSoftMaxTiling>(scratchBytes));
}

void SoftMaxFlashTilingFunc(OP_SIM_SHAPE, uint32_t scratchBytes, filled::SoftMaxTiling tiling, bool isUpdate)
{
    tiling.Set(Split(srcShape, typeSize, Detail::FlashRow, isUpdate).In(scratchBytes));
}

void SoftMaxGradTilingFunc(OP_SIM_SHAPE, uint32_t scratchBytes, filled::SoftMaxTiling tiling, bool isFront)
{
    tiling.Set(Split(srcShape, typeSize, Detail::GradRow, isFront).In(scratchBytes));
}

uint32_t GetSoftMaxFlashV2MaxTmpSize(OP_SIM_SHAPE, uint32_t sumTypeSize, bool, bool isBasicBlock, bool)
{
    const Extent extent = Rows(srcShape);
    const bool basic = isBasicBlock && extent.pitch % 64 == 0 && extent.rows % 8 == 0;
    uint32_t rows = extent.rows;
    while (basic && uint64_t{rows} * extent.pitch >= Detail::BASIC_BLOCK_LIMIT) {
        rows /= 2;
    }
    return FlashV2Bytes(rows, extent.pitch, typeSize, sumTypeSize, basic);
}

// Compact results are written a whole block at a time, so the call needs a block's worth of rows in hand.
uint32_t GetSoftMaxFlashV2MinTmpSize(OP_SIM_SHAPE, uint32_t sumTypeSize, bool, bool isBasicBlock, bool isFlashOutputBrc)
{
    const Extent extent = Rows(srcShape);
    const bool basic = isBasicBlock && extent.pitch % 64 == 0;
    const uint32_t rows = isFlashOutputBrc ? std::min(BLOCK_BYTES / Width(typeSize), extent.rows) : basic ? 8 : 1;
    return FlashV2Bytes(rows, extent.pitch, typeSize, sumTypeSize, basic);
}

void SoftMaxFlashV2TilingFunc(OP_SIM_SHAPE, uint32_t sumTypeSize, uint32_t scratchBytes, filled::SoftMaxTiling tiling,
                              bool, bool isBasicBlock, bool)
{
    const Extent extent = Rows(srcShape);
    tiling.Set(Detail::SplitFlashV2(extent.rows, extent.pitch, Width(typeSize), Width(sumTypeSize), scratchBytes,
                                    isBasicBlock));
}

void GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape &srcShape, uint32_t, uint32_t, OP_SIM_SIZES, bool isUpdate, bool)
{
    const Extent extent = Rows(srcShape);
    Answer(scratch::FlashV3(CurrentArch(), extent.rows, extent.pitch, isUpdate), maxValue, minValue);
}

void SoftMaxFlashV3TilingFunc(const ge::Shape &srcShape, uint32_t, uint32_t sumTypeSize, uint32_t scratchBytes,
                              filled::SoftMaxTiling tiling, bool, bool)
{
    const Extent extent = Rows(srcShape);
    const uint32_t fitting = Bytes32(scratchBytes / scratch::FlashV3Row(extent.pitch));
    tiling.Set(Detail::SplitRows(extent.rows, extent.pitch, BLOCK_BYTES / Width(sumTypeSize),
                                 Detail::RowsAtOnce(extent.rows, extent.pitch, fitting, false)));
}

bool IsBasicBlockInSoftMax(tiling::SoftMaxTiling &tiling, uint32_t typeSize)
{
    return tiling.tailM == 0 && tiling.srcK % 64 == 0 && tiling.srcK * typeSize >= REPEAT_BYTES && tiling.srcK < 2048;
}

bool IsBasicBlockInSoftMax(optiling::SoftMaxTiling &tiling, uint32_t typeSize)
{
    tiling::SoftMaxTiling plain;
    plain.srcK = tiling.get_srcK();
    plain.tailM = tiling.get_tailM();
    return IsBasicBlockInSoftMax(plain, typeSize);
}
}  // namespace AscendC

// The tiling helpers of the calls that work element by element.
#include "tiling/helpers.h"

using namespace op_sim;

namespace AscendC {
namespace {
Scratch Math(High op, OP_SIM_SHAPE, bool reuse = false, const Architecture &arch = CurrentArch())
{
    return scratch::Math(op, arch.id, Elements(srcShape), Width(typeSize), reuse);
}

void Factors(High op, uint32_t typeSize, OP_SIM_FACTORS, const Architecture &arch = CurrentArch())
{
    maxLiveNodeCount = scratch::TilesOf(op, arch.id, Width(typeSize), false);
    extraBuf = 0;
}
}  // namespace

#define OP_SIM_SIZES_OF(Helper, Name)                                                    \
    void Helper(OP_SIM_SHAPE, bool isReuseSource, OP_SIM_SIZES)                          \
    {                                                                                    \
        Answer(Math(High::Name, srcShape, typeSize, isReuseSource), maxValue, minValue); \
    }
#define OP_SIM_FACTORS_OF(Helper, Name)                            \
    void Helper(uint32_t typeSize, OP_SIM_FACTORS)                 \
    {                                                              \
        Factors(High::Name, typeSize, maxLiveNodeCount, extraBuf); \
    }
#define OP_SIM_DEFINE_HELPERS(Name) \
    OP_SIM_SIZES_OF(Get##Name##MaxMinTmpSize, Name) OP_SIM_FACTORS_OF(Get##Name##TmpBufferFactorSize, Name)

OP_SIM_USUAL_HELPERS(OP_SIM_DEFINE_HELPERS)
OP_SIM_SIZES_OF(GetClampMaxMinTmpSize, ClampMax)
OP_SIM_SIZES_OF(GetSigmoidMaxMinTmpSize, Sigmoid)
OP_SIM_SIZES_OF(GetSiluTmpSize, Silu)
OP_SIM_SIZES_OF(GetSwishTmpSize, Swish)
OP_SIM_SIZES_OF(GetReGluMaxMinTmpSize, ReGlu)
OP_SIM_FACTORS_OF(GetClampTmpBufferFactorSize, ClampMax)
OP_SIM_FACTORS_OF(GetExpTmpBufferFactorSize, Exp)
OP_SIM_FACTORS_OF(GetSwiGLUTmpBufferFactorSize, SwiGLU)

bool GetExpMaxMinTmpSize(OP_SIM_SHAPE, bool isReuseSource, OP_SIM_SIZES)
{
    return Answer(Math(High::Exp, srcShape, typeSize, isReuseSource), maxValue, minValue);
}

void GetRoundMaxMinTmpSize(OP_SIM_PLATFORM, OP_SIM_SHAPE, bool, OP_SIM_SIZES)
{
    Answer(Math(High::Round, srcShape, typeSize, false, ArchOf(platform)), maxValue, minValue);
}

void GetRoundTmpBufferFactorSize(OP_SIM_PLATFORM, uint32_t typeSize, OP_SIM_FACTORS)
{
    Factors(High::Round, typeSize, maxLiveNodeCount, extraBuf, ArchOf(platform));
}

// The shape {1} stands for a scalar.
void GetPowerMaxMinTmpSize(const ge::Shape &base, const ge::Shape &exponent, bool typeIsInt, uint32_t typeSize, bool,
                           OP_SIM_SIZES)
{
    const auto isTensor = [](const ge::Shape &shape) { return shape.GetDims() != std::vector<int64_t>{1}; };
    Answer(scratch::Power(CurrentArch().id, Elements(isTensor(base) ? base : exponent), Width(typeSize), typeIsInt,
                          isTensor(base) && isTensor(exponent)),
           maxValue, minValue);
}

void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool expIsTensor, bool typeIsInt, uint32_t typeSize, OP_SIM_FACTORS)
{
    maxLiveNodeCount = scratch::PowerTiles(CurrentArch().id, Width(typeSize), typeIsInt, baseIsTensor && expIsTensor);
    extraBuf = typeIsInt ? 0 : REPEAT_BYTES;
}

void GetGeluMaxMinTmpSize(OP_SIM_SHAPE, OP_SIM_SIZES)
{
    Answer(Math(High::Gelu, srcShape, typeSize), maxValue, minValue);
}

uint32_t GetGeluMaxTmpSize(OP_SIM_SHAPE)
{
    return Bytes32(Math(High::Gelu, srcShape, typeSize).most);
}

uint32_t GetGeluMinTmpSize(OP_SIM_SHAPE)
{
    return Bytes32(Math(High::Gelu, srcShape, typeSize).least);
}

void GetSwiGLUMaxMinTmpSize(OP_SIM_SHAPE, OP_SIM_SIZES, bool)
{
    Answer(Math(High::SwiGLU, srcShape, typeSize), maxValue, minValue);
}
}  // namespace AscendC

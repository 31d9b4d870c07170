// Tiling for a real chip, which GE, aclnn and a direct launch all call.
#ifndef ADD_CUSTOM_PLATFORM_H
#define ADD_CUSTOM_PLATFORM_H

#include <utility>

#include "add_custom_schedule.h"
#include "tiling/platform/platform_ascendc.h"

namespace AddCustomOp {
// The Ascend 950 does, and a CANN without this header does not know that chip.
inline bool AddsEveryDtype(const platform_ascendc::PlatformAscendC &platform)
{
#if __has_include("platform/soc_spec.h")
    return static_cast<uint32_t>(platform.GetCurNpuArch()) == 3510;
#else
    static_cast<void>(platform);
    return false;
#endif
}

inline Schedule ScheduleOn(const platform_ascendc::PlatformAscendC &platform, std::vector<int64_t> xShape,
                           std::vector<int64_t> yShape, uint32_t elementBytes, bool isBfloat16)
{
    Problem problem{};
    problem.xShape = std::move(xShape);
    problem.yShape = std::move(yShape);
    problem.elementBytes = elementBytes;
    problem.needsAdderScratch = !AddsEveryDtype(platform) && (elementBytes == 1 || elementBytes == 8 || isBfloat16);
    problem.storesWholeBlocks = platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P;
    problem.coreCount = platform.GetCoreNumAiv();
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, problem.ubBytes);
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::L2, problem.l2Bytes);
    return MakeSchedule(problem);
}
}  // namespace AddCustomOp

#endif

#pragma once

#include <cstdint>

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {
enum class CoreMemType { L2 = 4, UB = 5 };
enum class SocVersion { ASCEND910 = 0, ASCEND910B, ASCEND310P, ASCEND310B };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos *platformInfo) : platform_(platformInfo) {}

    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const;
    uint32_t GetLibApiWorkSpaceSize() const;
    void GetCoreMemSize(const CoreMemType &memType, uint64_t &size) const;
    SocVersion GetSocVersion() const;

private:
    fe::PlatFormInfos *platform_;
};
}  // namespace platform_ascendc

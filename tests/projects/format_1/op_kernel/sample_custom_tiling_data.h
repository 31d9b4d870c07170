// What tiling tells the kernel. The host compiles this file too, as C++11.
#ifndef SAMPLE_CUSTOM_TILING_DATA_H
#define SAMPLE_CUSTOM_TILING_DATA_H

#include <cstdint>

namespace SampleCustomOp {
// With two buffers in each queue, one tile is copied while another is computed.
constexpr int32_t BUFFER_NUM = 2;

// Lengths are in elements. The last core and each core's last tile may be shorter.
struct TilingData {
    int64_t length;
    int64_t coreLength;
    uint32_t tileLength;
};
}  // namespace SampleCustomOp

#endif

#pragma once

#include "ascendc/language.h"
#include "ascendc/refusal.h"

namespace AscendC {
using TPosition = op_sim::Position;
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class CacheMode { CACHE_MODE_DISABLE = 0, CACHE_MODE_NORMAL = 1 };

template <typename T>
class LocalTensor;
template <typename T>
class GlobalTensor;

namespace Detail {
// The headers' way in to what CANN keeps private.
struct Views {
    template <typename T>
    static const op_sim::UbView &Of(const LocalTensor<T> &tensor)
    {
        return tensor.view_;
    }

    template <typename T>
    static const op_sim::GmView &Of(const GlobalTensor<T> &tensor)
    {
        return tensor.view_;
    }

    template <typename T>
    static LocalTensor<T> Tensor(const op_sim::UbView &view)
    {
        LocalTensor<T> tensor;
        tensor.view_ = view;
        return tensor;
    }
};
}  // namespace Detail

template <typename T>
class LocalTensor {
public:
    LocalTensor() = default;
    // A static tensor: `addr` counts bytes from the start of UB, and `tileSize` elements.
    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize, OP_SIM_SITE)
        : view_(op_sim::device::StaticTensor(pos, addr, uint64_t{tileSize} * sizeof(T), site))
    {
    }

    LocalTensor operator[](uint32_t offset) const
    {
        return Detail::Views::Tensor<T>(
            {view_.address + uint64_t{offset} * sizeof(T), view_.end, view_.buffer, view_.generation});
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const
    {
        return Detail::Views::Tensor<U>(view_);
    }

    uint32_t GetSize() const { return static_cast<uint32_t>((view_.end - view_.address) / sizeof(T)); }

    T GetValue(uint32_t index, OP_SIM_SITE) const
    {
        T value;
        op_sim::device::ReadScalar((*this)[index].view_, &value, sizeof(T), site);
        return value;
    }

    template <typename U>
    void SetValue(uint32_t index, U value, OP_SIM_SITE) const
    {
        const T converted = static_cast<T>(value);
        op_sim::device::WriteScalar((*this)[index].view_, &converted, sizeof(T), site);
    }

    OP_SIM_REFUSE_MEMBER(LocalTensor, GetPhyAddr)
    OP_SIM_REFUSE_MEMBER(LocalTensor, SetSize)
    OP_SIM_REFUSE_MEMBER(LocalTensor, SetShapeInfo)
    OP_SIM_REFUSE_MEMBER(LocalTensor, operator())

private:
    friend struct Detail::Views;
    op_sim::UbView view_;
};

template <typename T>
class GlobalTensor {
public:
    // As on a device, the size is only a note: bounds are those of the kernel's argument.
    void SetGlobalBuffer(T *buffer, uint64_t bufferSize = 0)
    {
        view_.address = reinterpret_cast<uintptr_t>(buffer);
        size_ = bufferSize;
    }

    GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor tensor = *this;
        tensor.view_.address += offset * sizeof(T);
        tensor.size_ -= offset;
        return tensor;
    }

    uint64_t GetSize() const { return size_; }
    void SetL2CacheHint(CacheMode mode) { view_.bypassL2 = mode == CacheMode::CACHE_MODE_DISABLE; }

    T GetValue(uint64_t offset, OP_SIM_SITE) const
    {
        T value;
        op_sim::device::ReadScalar((*this)[offset].view_, &value, sizeof(T), site);
        return value;
    }

    // On a device these write through a cache whose lines cores can tear.
    OP_SIM_REFUSE_MEMBER(GlobalTensor, SetValue)
    OP_SIM_REFUSE_MEMBER(GlobalTensor, operator())
    OP_SIM_REFUSE_MEMBER(GlobalTensor, GetPhyAddr)

private:
    friend struct Detail::Views;
    op_sim::GmView view_;
    uint64_t size_ = 0;
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
    static_assert(hard == Hardware::UB, "memory other than UB is not modelled; see docs/modelled.md");

public:
    uint32_t GetCurAddr() const { return next_; }

    template <TPosition pos, typename T>
    LocalTensor<T> Alloc(uint32_t tileSize, OP_SIM_SITE)
    {
        const LocalTensor<T> tensor(pos, next_, tileSize, site);
        next_ += static_cast<uint32_t>(tileSize * sizeof(T));
        return tensor;
    }

    template <TPosition pos, typename T, uint32_t tileSize>
    LocalTensor<T> Alloc(OP_SIM_SITE)
    {
        return Alloc<pos, T>(tileSize, site);
    }

    template <typename T>
    LocalTensor<T> Alloc(uint32_t tileSize, OP_SIM_SITE)
    {
        return Alloc<TPosition::VECCALC, T>(tileSize, site);
    }

    template <typename T, uint32_t tileSize>
    LocalTensor<T> Alloc(OP_SIM_SITE)
    {
        return Alloc<T>(tileSize, site);
    }

private:
    uint32_t next_ = 0;
};
}  // namespace AscendC

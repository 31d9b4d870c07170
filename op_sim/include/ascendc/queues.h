#pragma once

#include <algorithm>

#include "ascendc/sync.h"
#include "ascendc/tensors.h"

namespace AscendC {
class TPipe;

template <TPosition src, TPosition dst, int32_t depth, int32_t mask = 0>
class TQueBind {
    static_assert(src <= TPosition::GM && dst <= TPosition::GM && std::min(src, dst) != TPosition::GM,
                  OP_SIM_NOT_MODELLED("a position outside UB"));
    static_assert(mask == 0, OP_SIM_NOT_MODELLED("a queue's mask"));
    static_assert(depth > 0, OP_SIM_NOT_MODELLED("a queue of depth 0"));

public:
    template <typename T>
    LocalTensor<T> AllocTensor(OP_SIM_SITE)
    {
        return Detail::Views::Tensor<T>(op_sim::device::AllocTensor(queue_, site));
    }

    template <typename T>
    bool EnQue(const LocalTensor<T> &tensor, OP_SIM_SITE)
    {
        op_sim::device::EnQue(queue_, Detail::Views::Of(tensor), site);
        return true;
    }

    template <typename T>
    LocalTensor<T> DeQue(OP_SIM_SITE)
    {
        return Detail::Views::Tensor<T>(op_sim::device::DeQue(queue_, site));
    }

    template <typename T>
    void FreeTensor(LocalTensor<T> &tensor, OP_SIM_SITE)
    {
        op_sim::device::FreeTensor(queue_, Detail::Views::Of(tensor), site);
    }

private:
    friend class TPipe;
    // A queue's events depend only on which of its ends is GM.
    static constexpr TPosition POSITION = src == TPosition::GM   ? TPosition::VECIN
                                          : dst == TPosition::GM ? TPosition::VECOUT
                                                                 : TPosition::VECCALC;
    int32_t queue_ = -1;
};

template <TPosition pos, int32_t depth, int32_t mask = 0>
class TQue : public TQueBind<pos == TPosition::VECIN ? TPosition::GM : pos,
                             pos == TPosition::VECOUT ? TPosition::GM : pos, depth, mask> {};

template <TPosition pos = TPosition::VECCALC>
class TBuf {
    static_assert(pos <= TPosition::VECCALC, OP_SIM_NOT_MODELLED("a position outside UB"));

public:
    template <typename T>
    LocalTensor<T> Get(OP_SIM_SITE)
    {
        return GetWithOffset<T>(static_cast<uint32_t>((view_.end - view_.address) / sizeof(T)), 0, site);
    }

    template <typename T>
    LocalTensor<T> Get(uint32_t len, OP_SIM_SITE)
    {
        return GetWithOffset<T>(len, 0, site);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset, OP_SIM_SITE)
    {
        return Detail::Views::Tensor<T>(op_sim::device::Slice(view_, bufOffset, uint64_t{size} * sizeof(T), site));
    }

    // CANN gives a TBuf a queue's calls, and they order nothing.
    template <typename T>
    LocalTensor<T> AllocTensor(OP_SIM_SITE)
    {
        return Get<T>(site);
    }

    template <typename T>
    LocalTensor<T> DeQue(OP_SIM_SITE)
    {
        return Get<T>(site);
    }

    template <typename T>
    void EnQue(const LocalTensor<T> &)
    {
    }

    template <typename T>
    void FreeTensor(LocalTensor<T> &)
    {
    }

private:
    friend class TPipe;
    op_sim::UbView view_;
};

class TPipe {
public:
    TPipe(OP_SIM_SITE) { op_sim::device::OpenPipe(this, site); }
    TPipe(const TPipe &) = delete;
    TPipe &operator=(const TPipe &) = delete;
    ~TPipe() { op_sim::device::ClosePipe(); }

    template <TPosition src, TPosition dst, int32_t depth, int32_t mask>
    bool InitBuffer(TQueBind<src, dst, depth, mask> &que, op_sim::Field<uint8_t> num, uint32_t len, OP_SIM_SITE)
    {
        que.queue_ = op_sim::device::NewQueue(que.POSITION, depth, op_sim::Fit(num, "num", site), len, site);
        return true;
    }

    template <TPosition pos>
    bool InitBuffer(TBuf<pos> &buf, uint32_t len, OP_SIM_SITE)
    {
        buf.view_ = op_sim::device::NewBuffer(len, site);
        return true;
    }

    OP_SIM_REFUSE_MEMBER(TPipe, Reset)
    OP_SIM_REFUSE_MEMBER(TPipe, Destroy)
    OP_SIM_REFUSE_MEMBER(TPipe, InitBufPool)

    TEventID FetchEventID(HardEvent event, OP_SIM_SITE)
    {
        return static_cast<TEventID>(op_sim::device::FetchEventId(Detail::ToEvent(event), site));
    }

    template <HardEvent event>
    TEventID FetchEventID(OP_SIM_SITE)
    {
        return FetchEventID(event, site);
    }

    template <HardEvent event>
    TEventID AllocEventID(OP_SIM_SITE)
    {
        return static_cast<TEventID>(op_sim::device::AllocEventId(Detail::ToEvent(event), site));
    }

    template <HardEvent event>
    void ReleaseEventID(TEventID id, OP_SIM_SITE)
    {
        op_sim::device::ReleaseEventId(Detail::ToEvent(event), id, site);
    }
};
}  // namespace AscendC

inline AscendC::TPipe *GetTPipePtr(OP_SIM_SITE)
{
    return static_cast<AscendC::TPipe *>(op_sim::device::CurrentPipe(site));
}

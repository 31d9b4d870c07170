// What every family of instructions does with a call: check it against the table and UB, report it, move its data.
#pragma once

#include "isa/table.h"
#include "machine/core.h"
#include "model/dtypes.h"
#include "model/text.h"

namespace op_sim {
[[noreturn]] void RefuseOverflowMode(const char *name, Site site);

// The mode changes only results of 16-bit floats.
inline void RequireOverflowMode(const Core &core, Dtype dst, const char *name, Site site)
{
    if (core.registers.otherOverflowMode && (dst == Dtype::FLOAT16 || dst == Dtype::BFLOAT16)) {
        RefuseOverflowMode(name, site);
    }
}

constexpr uint32_t MAX_REPEATS = 255;
constexpr uint32_t MAX_BURSTS = 4095;

inline void CheckFits(const char *field, uint64_t value, uint64_t max, Site site)
{
    if (value > max) {
        device::ReportTruncation(field, static_cast<int64_t>(value), static_cast<int64_t>(max), site);
    }
}

// True for a call that has nothing to do, on a chip that allows that. Otherwise such a call is a Fault.
bool IsEmpty(const Core &core, const char *call, const char *what, int64_t amount, Site site,
             Capability allowance = Capability::EMPTY_CALLS);

// A result that is off by the relative `error`, in the direction that `skew` gives.
float Skewed(Skew skew, float value, double error);

// Every check throws a Fault.
class Call {
public:
    Call(Op op, Site at, Dtype source, Dtype dst, Round round = Round::NONE)
        : core(Core::Current()),
          row(RowOf(op)),
          site(at),
          sourceType(source),
          dstType(dst),
          loop(RequireSupport(core.chip, op, source, dst, round, at))
    {
        RequireOverflowMode(core, dst, row.name, at);
    }

    // For a call whose operands have the dtype of dst.
    explicit Call(const VectorCall &vector) : Call(vector.op, vector.site, vector.dst.dtype, vector.dst.dtype) {}

    bool Has(Capability capability) const { return core.chip.arch.Has(capability); }
    bool HasData() const { return core.hasVectorData; }
    bool IsWatched() const { return core.monitor != nullptr; }
    bool IsEmpty(int64_t amount, const char *what = "count") const
    {
        return amount <= 0 && op_sim::IsEmpty(core, row.name, what, amount, site);
    }

    // The first `count` elements of a tensor, which must be live, aligned and long enough.
    Range Use(const UbView &view, uint64_t count, uint32_t elementBits, uint32_t alignment = BLOCK_BYTES) const
    {
        const Range range{Space::UB, view.buffer, view.address, count, elementBits};
        core.CheckUb(view, range.Bytes(), alignment, row.name, site);
        return range;
    }
    Range Use(const VectorOperand &operand, uint64_t count, uint32_t alignment = BLOCK_BYTES) const
    {
        return Use(*operand.view, count, Info(operand.dtype).bytes * 8, alignment);
    }
    // The same for elements that start `offset` bytes into the tensor.
    Range UseAt(const VectorOperand &operand, uint64_t offset, uint64_t count, uint32_t alignment = BLOCK_BYTES) const
    {
        const uint32_t bytes = Info(operand.dtype).bytes;
        core.CheckUb(*operand.view, offset + count * bytes, alignment, row.name, site);
        return {Space::UB, operand.view->buffer, operand.view->address + offset, count, bytes * 8};
    }

    // The message follows the call's name.
    [[noreturn]] void Refuse(const char *code, const std::string &message) const;
    [[noreturn]] void RefuseOverlap(const Range &dst) const;
    void RequireApart(const Range &dst, const Range &source) const
    {
        if (dst.Overlaps(source)) {
            RefuseOverlap(dst);
        }
    }
    // For a call that works in whole units and leaves out the rest of an operand. Returns the bytes that it handles.
    uint64_t RoundDown(const UbView &view, uint64_t bytes, uint32_t unit) const;

    // Tells the monitor of one instruction on the vector pipe. Call it before the data changes.
    void Report(const std::vector<Flow> &flows, double repeats, const Effect &effect = {}) const;
    double RepeatsFor(uint64_t count) const;

    template <typename T>
    std::vector<T> LoadOrZeros(const Range &range) const
    {
        return HasData() ? Load<T>(range) : std::vector<T>(range.Bytes() / sizeof(T));
    }
    // Of float16 or float32. Without data, it leaves the values as they are.
    void LoadFloats(const Range &range, float *values) const;

    // These three need a launch with data.
    template <typename T>
    std::vector<T> Load(const Range &range) const
    {
        std::vector<T> values(range.Bytes() / sizeof(T));
        std::memcpy(static_cast<void *>(values.data()), core.ub.Read(range.address, range.Bytes()), range.Bytes());
        return values;
    }
    template <typename T>
    void Store(const Range &range, const T *values) const
    {
        std::memcpy(core.ub.Write(range.address, range.Bytes()), values, range.Bytes());
    }
    // Leaves scratch space with bytes that are NaN in every floating type.
    void Dirty(const Range &range) const
    {
        std::memset(core.ub.Write(range.address, range.Bytes()), 0xFF, range.Bytes());
    }

    // The largest relative error of a result.
    double Error() const;
    // Makes a result err as the launch asks, by what the row's accuracy allows.
    void ApplySkew(const Range &dst) const;

    Core &core;
    const Row &row;
    const Site site;
    const Dtype sourceType;
    const Dtype dstType;
    const Loop loop;
};
}  // namespace op_sim

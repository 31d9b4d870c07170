// Vector calls: their operands are checked, cut into runs of consecutive elements, and handed to a SIMD loop.
#include <algorithm>

#include "core/core.h"
#include "core/masks.h"
#include "core/rules.h"
#include "model/dtypes.h"
#include "model/text.h"

namespace op_sim {
namespace {
constexpr uint32_t MAX_REPEATS = 255;
constexpr uint32_t MAX_BURSTS = 4095;

// A call whose chip, dtypes and loop are settled. Operand 0 is dst; the sources follow.
class VectorInstruction {
public:
    explicit VectorInstruction(const VectorCall &call) : core_(Core::Current()), call_(call), name_(Name(call.op))
    {
        CheckSupport(core_.chip, call);
        for (uint32_t i = 0; i <= call.sourceCount; ++i) {
            bytes_[i] = Info(Get(i).dtype).bytes;
            widest_ = std::max(widest_, bytes_[i]);
        }
        if (call.op == Op::SHIFT_RIGHT && call.scalar > bytes_[0] * 8) {
            throw Fault{code::BAD_ARGUMENT, Concat("ShiftRight takes a shift of 0 to ", bytes_[0] * 8), call.site};
        }
    }

    void RunCount(int64_t given) const
    {
        const Run run = CheckedRun(given);
        Execute(&run, 1, RepeatsFor(run.count));
    }

    [[gnu::always_inline]] Run CheckedRun(int64_t given) const
    {
        const uint64_t count = CheckCount(given);
        const Run run{count, Address(0), {Address(1), Address(2)}};
        for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
            CheckExtent(i, count * bytes_[i]);
        }
        for (uint32_t i = 1; i <= call_.sourceCount; ++i) {
            // A repeat may overwrite what it or an earlier one has read, never what a later one will.
            const bool trails =
                bytes_[0] <= bytes_[i] && (run.dst == Address(i) || run.dst + REPEAT_BYTES <= Address(i));
            if (!trails && Overlap(0, count * bytes_[0], i, count * bytes_[i])) {
                RefuseOverlap(count * bytes_[0]);
            }
        }
        return run;
    }

    void RunStrided(const Repeats &repeats) const
    {
        const std::vector<Run> runs = CheckedRuns(repeats);
        Execute(runs.data(), runs.size(), repeats.times);
    }

    std::vector<Run> CheckedRuns(const Repeats &repeats) const
    {
        const uint32_t lanes = REPEAT_BYTES / widest_;
        CheckMask(repeats, lanes);
        std::vector<Run> runs;
        std::vector<int32_t> writtenBy(MAX_UB_BYTES / BLOCK_BYTES, -1);
        for (uint32_t repeat = 0; repeat < repeats.times; ++repeat) {
            const size_t first = runs.size();
            AppendRuns(repeats, repeat, lanes, runs);
            CheckRepeat(repeats, static_cast<int32_t>(repeat), runs.data() + first, runs.data() + runs.size(),
                        writtenBy);
        }
        return runs;
    }

    void RunGather(uint32_t base, uint32_t given) const
    {
        const uint64_t count = CheckCount(given);
        if (core_.chip.arch.id != Arch::ATLAS_310B && count / (REPEAT_BYTES / bytes_[0]) > MAX_REPEATS) {
            device::ReportTruncation("Gather's repeat count", static_cast<int64_t>(count / (REPEAT_BYTES / bytes_[0])),
                                     MAX_REPEATS, call_.site);
        }
        CheckExtent(0, count * bytes_[0]);
        CheckExtent(1, bytes_[1]);
        CheckExtent(2, count * bytes_[2]);
        const Run run{count, Address(0), {Address(1) + base, Address(2)}};
        Instruction instruction = Describe(&run, 1, RepeatsFor(count));
        if (!core_.launch.hasData) {
            return Report(instruction);
        }
        const uint8_t *offsets = core_.ub.Read(Address(2), count * bytes_[2]);
        const OffsetSummary summary = Loops().summarise(offsets, count);
        const uint64_t reach = uint64_t{base} + summary.max + bytes_[1];
        if ((summary.bits | base) % bytes_[1] != 0) {
            throw Fault{code::MISALIGNED, Concat("Gather's offsets count bytes and must be multiples of ", bytes_[1]),
                        call_.site};
        }
        CheckExtent(1, reach);
        if (core_.chip.arch.id == Arch::ATLAS_310B && summary.max / bytes_[1] > UINT16_MAX && bytes_[1] < 4) {
            device::ReportTruncation("Gather's element index", summary.max / bytes_[1], UINT16_MAX, call_.site);
        }
        if (Overlap(0, count * bytes_[0], 1, reach) || Overlap(0, count * bytes_[0], 2, count * bytes_[2])) {
            RefuseOverlap(count * bytes_[0]);
        }
        instruction.gatherOffsets = reinterpret_cast<const uint32_t *>(offsets);
        Report(instruction);
        core_.ub.Compute({FindLoop(),
                          count,
                          0,
                          run.dst,
                          2,
                          {run.sources[0], run.sources[1]},
                          {bytes_[0], 0, bytes_[2]},
                          reach - base});
    }

    void CopyElements(uint64_t bytes) const
    {
        device::RunVector(call_,
                          static_cast<int64_t>(RoundDown(CheckCount(static_cast<int64_t>(bytes)), BLOCK_BYTES, 0)));
    }

    void CopyBlocks(uint32_t bursts, uint64_t bytes, uint64_t sourcePitch, uint64_t dstPitch) const
    {
        CheckCount(static_cast<int64_t>(bursts * bytes));
        if (bursts > MAX_BURSTS) {
            device::ReportTruncation("blockCount", bursts, MAX_BURSTS, call_.site);
        }
        CheckExtent(0, (bursts - 1) * dstPitch + bytes);
        CheckExtent(1, (bursts - 1) * sourcePitch + bytes);
        std::vector<Run> runs;
        std::vector<int32_t> writtenBy(MAX_UB_BYTES / BLOCK_BYTES, -1);
        for (uint32_t burst = 0; burst < bursts; ++burst) {
            runs.push_back({bytes, Address(0) + burst * dstPitch, {Address(1) + burst * sourcePitch}});
            CheckRepeat({}, static_cast<int32_t>(burst), &runs.back(), &runs.back() + 1, writtenBy);
        }
        Execute(runs.data(), runs.size(), bursts * RepeatsFor(bytes));
    }

    void CompareCount(Comparison comparison, uint32_t given) const
    {
        const uint64_t count = RoundDown(CheckCount(given) * widest_, REPEAT_BYTES, 1) / widest_;
        Compare(comparison, {{count, Address(0), {Address(1), Address(2)}}}, RepeatsFor(count));
    }

    // Only a 310B heeds the mask. The bits of all repeats are consecutive.
    void CompareStrided(Comparison comparison, const Repeats &repeats) const
    {
        const uint32_t lanes = REPEAT_BYTES / widest_;
        const uint64_t perBlock = BLOCK_BYTES / widest_;
        const bool full = repeats.bitwise
                              ? repeats.mask[0] == UINT64_MAX && repeats.mask[1] == (lanes > 64 ? UINT64_MAX : 0)
                              : repeats.mask[0] == lanes;
        if ((core_.chip.arch.id == Arch::ATLAS_310B && !full) || repeats.blockStrides[0] != 1 ||
            repeats.repeatStrides[0] != REPEAT_BYTES / BLOCK_BYTES) {
            throw Fault{
                code::NOT_MODELLED,
                Concat(name_, " with dst strides other than 1 and 8, or a partial mask on a 310B, is not modelled"),
                call_.site};
        }
        CheckCount(repeats.times * lanes);
        std::vector<Run> runs;
        for (uint64_t repeat = 0; repeat < repeats.times; ++repeat) {
            for (uint64_t block = 0; block < REPEAT_BYTES / BLOCK_BYTES; ++block) {
                const auto at = [&](uint32_t i) {
                    return Address(i) +
                           (repeat * repeats.repeatStrides[i] + block * repeats.blockStrides[i]) * BLOCK_BYTES;
                };
                runs.push_back({perBlock, Address(0) + runs.size() * perBlock / 8, {at(1), at(2)}});
            }
        }
        Compare(comparison, runs, repeats.times);
    }

    void SelectCount(const UbView &bits, SelectMode mode, uint32_t count) const
    {
        const Run whole = CheckedRun(count);
        const uint64_t step = mode == SelectMode::VSEL_CMPMASK_SPR ? REPEAT_BYTES / widest_ : count;
        std::vector<Run> runs;
        for (uint64_t done = 0; done < count; done += step) {
            const uint64_t offset = done * widest_;
            runs.push_back({std::min(step, count - done),
                            whole.dst + offset,
                            {whole.sources[0] + offset, whole.sources[1] + offset}});
        }
        Select(bits, mode, runs, std::vector<uint64_t>(runs.size(), 0), RepeatsFor(count));
    }

    void SelectStrided(const UbView &bits, SelectMode mode, const Repeats &repeats) const
    {
        const std::vector<Run> runs = CheckedRuns(repeats);
        std::vector<uint64_t> firstBits;
        for (const Run &run : runs) {
            // Each repeat has as many runs, and a run's place in dst gives its first lane.
            const uint64_t repeat = firstBits.size() / (runs.size() / repeats.times);
            const uint64_t offset = run.dst - Address(0) - repeat * repeats.repeatStrides[0] * BLOCK_BYTES;
            const uint64_t packed = offset / BLOCK_BYTES / repeats.blockStrides[0] * BLOCK_BYTES + offset % BLOCK_BYTES;
            firstBits.push_back((packed + (mode == SelectMode::VSEL_CMPMASK_SPR ? 0 : repeat * REPEAT_BYTES)) /
                                widest_);
        }
        Select(bits, mode, runs, firstBits, repeats.times);
    }

private:
    void Compare(Comparison comparison, const std::vector<Run> &runs, uint32_t repeats) const
    {
        CheckSupport(core_.chip, call_, comparison);
        const uint64_t dstBytes = runs.back().dst + runs.back().count / 8 - Address(0);
        CheckExtent(0, dstBytes);
        for (const Run &run : runs) {
            for (uint32_t i = 1; i <= call_.sourceCount; ++i) {
                const uint64_t stop = Start(run, i) + run.count * widest_;
                CheckExtent(i, stop - Address(i));
                if (Address(0) != Address(i) && Address(0) < stop && Start(run, i) < Address(0) + dstBytes) {
                    RefuseOverlap(dstBytes);
                }
            }
        }
        Instruction instruction = Describe(runs.data(), runs.size(), repeats);
        instruction.writesBits = true;
        Report(instruction);
        for (size_t i = 0; i < runs.size() && core_.launch.hasData; ++i) {
            CompareRun(core_.ub, call_, comparison, runs[i]);
        }
    }

    void Select(const UbView &view, SelectMode mode, const std::vector<Run> &runs,
                const std::vector<uint64_t> &firstBits, uint32_t repeats) const
    {
        if ((mode == SelectMode::VSEL_TENSOR_SCALAR_MODE) != (call_.sourceCount == 1)) {
            throw Fault{code::BAD_ARGUMENT,
                        "Select takes a scalar src1 in VSEL_TENSOR_SCALAR_MODE, and a tensor in the other modes",
                        call_.site};
        }
        if (mode != SelectMode::VSEL_CMPMASK_SPR && core_.chip.arch.id != Arch::ATLAS_310B) {
            core_.buffers.TakeScratch(name_, call_.site);
        }
        uint64_t bytes = 0;
        for (size_t i = 0; i < runs.size(); ++i) {
            bytes = std::max(bytes, (firstBits[i] + runs[i].count + 7) / 8);
        }
        core_.CheckUb(view, bytes, BLOCK_BYTES, name_, call_.site);
        for (const Run &run : runs) {
            // Mode 0 has loaded its bits into a register by then.
            if (mode != SelectMode::VSEL_CMPMASK_SPR && run.dst < view.address + bytes &&
                view.address < run.dst + run.count * widest_) {
                RefuseOverlap(run.dst + run.count * widest_ - Address(0));
            }
        }
        std::vector<uint8_t> bits(bytes);
        if (core_.launch.hasData) {
            std::memcpy(bits.data(), core_.ub.Read(view.address, bytes), bytes);
        }
        const Selection selection{{Space::UB, view.buffer, 1}, view.address, bytes, bits.data(), firstBits.data()};
        Instruction instruction = Describe(runs.data(), runs.size(), repeats);
        instruction.selection = &selection;
        Report(instruction);
        for (size_t i = 0; i < runs.size() && core_.launch.hasData; ++i) {
            SelectRun(core_.ub, call_, selection, firstBits[i], runs[i]);
        }
    }

    // For calls that work in whole units and leave out the rest of an operand.
    uint64_t RoundDown(uint64_t bytes, uint32_t unit, uint32_t operand) const
    {
        const uint64_t whole = bytes / unit * unit;
        if (whole != bytes) {
            CheckExtent(operand, whole);
            const Fault fault{code::TAIL_DROPPED,
                              Concat(name_, " of ", bytes, " bytes handles only ", whole,
                                     "; round the count up to a multiple of ", unit, " bytes"),
                              call_.site,
                              core_.buffers.Locate(Get(operand).view->buffer, Address(operand) + whole, bytes - whole)};
            if (whole == 0) {
                throw fault;
            }
            core_.Warn(fault);
        }
        return whole;
    }

    const VectorOperand &Get(uint32_t operand) const { return operand == 0 ? call_.dst : call_.sources[operand - 1]; }
    uint64_t Address(uint32_t operand) const { return Get(operand).view->address; }
    uint32_t RepeatsFor(uint64_t count) const
    {
        return static_cast<uint32_t>((count * widest_ + REPEAT_BYTES - 1) / REPEAT_BYTES);
    }

    void CheckExtent(uint32_t operand, uint64_t bytes) const
    {
        core_.CheckUb(*Get(operand).view, bytes, BLOCK_BYTES, name_, call_.site);
    }

    bool Overlap(uint32_t a, uint64_t aBytes, uint32_t b, uint64_t bBytes) const
    {
        return Address(a) < Address(b) + bBytes && Address(b) < Address(a) + aBytes;
    }

    [[noreturn]] void RefuseOverlap(uint64_t bytes) const
    {
        throw Fault{code::OPERAND_OVERLAP,
                    Concat(name_, " overwrites source bytes that it has yet to read; give dst a place of its own"),
                    call_.site, core_.buffers.Locate(call_.dst.view->buffer, Address(0), bytes)};
    }

    uint64_t CheckCount(int64_t count) const
    {
        if (count <= 0) {
            throw Fault{code::BAD_ARGUMENT,
                        Concat(name_, " has count ", count, ", which not every chip takes; skip the call"), call_.site};
        }
        return static_cast<uint64_t>(count);
    }

    void CheckMask(const Repeats &repeats, uint32_t lanes) const
    {
        const uint64_t low = repeats.mask[0];
        const uint64_t high = repeats.mask[1];
        const bool tooWide =
            repeats.bitwise ? (lanes <= 64 && high != 0) || (lanes == 32 && low >> 32 != 0) : low > lanes;
        if (tooWide) {
            throw Fault{code::FIELD_OVERFLOW,
                        Concat(name_, "'s mask selects more than the ", lanes,
                               " elements of a repeat; raise repeatTimes instead"),
                        call_.site};
        }
        if ((low | high) == 0 || repeats.times == 0 || repeats.blockStrides[0] == 0) {
            throw Fault{
                code::BAD_ARGUMENT,
                Concat(name_, " has a mask, repeatTimes or dstBlkStride of 0; note that 256 repeats are 0 as a uint8"),
                call_.site};
        }
    }

    void AppendRuns(const Repeats &repeats, uint32_t repeat, uint32_t lanes, std::vector<Run> &runs) const
    {
        const size_t first = runs.size();
        for (uint32_t lane = 0; lane < lanes; ++lane) {
            if (repeats.bitwise ? (repeats.mask[lane / 64] >> lane % 64 & 1) == 0 : lane >= repeats.mask[0]) {
                continue;
            }
            uint64_t at[3] = {};
            bool continues = runs.size() > first;
            for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
                const uint64_t offset = lane * bytes_[i];
                const uint64_t block =
                    uint64_t{repeat} * repeats.repeatStrides[i] + offset / BLOCK_BYTES * repeats.blockStrides[i];
                at[i] = Address(i) + block * BLOCK_BYTES + offset % BLOCK_BYTES;
                continues = continues && at[i] == Start(runs.back(), i) + runs.back().count * bytes_[i];
            }
            if (continues) {
                ++runs.back().count;
            } else {
                runs.push_back({1, at[0], {at[1], at[2]}});
            }
        }
    }

    static uint64_t Start(const Run &run, uint32_t operand)
    {
        return operand == 0 ? run.dst : run.sources[operand - 1];
    }

    void CheckRepeat(const Repeats &repeats, int32_t repeat, const Run *begin, const Run *end,
                     std::vector<int32_t> &writtenBy) const
    {
        for (uint32_t i = 0; i <= call_.sourceCount; ++i) {
            // The hardware allows one dependence between repeats: summing half, float or int32 into src1.
            const bool accumulates =
                i == 2 && call_.op != Op::DIV && (bytes_[0] == 4 || call_.dst.dtype == Dtype::FLOAT16) &&
                Address(0) == Address(2) && (repeats.repeatStrides[0] == 0 || repeats.repeatStrides[2] == 0);
            for (const Run *run = begin; run != end; ++run) {
                const uint64_t start = Start(*run, i);
                const uint64_t stop = start + run->count * bytes_[i];
                CheckExtent(i, stop - Address(i));
                for (uint64_t block = start / BLOCK_BYTES; block * BLOCK_BYTES < stop; ++block) {
                    int32_t &writer = writtenBy[block];
                    const bool inPlace = writer == repeat && Address(0) == Address(i) && bytes_[0] <= bytes_[i] &&
                                         (bytes_[0] < bytes_[i] || run->dst == start);
                    if (i == 0) {
                        writer = writer < 0 ? repeat : writer;
                    } else if (writer >= 0 && !inPlace && !accumulates) {
                        RefuseOverlap(run->dst + run->count * bytes_[0] - Address(0));
                    }
                }
            }
        }
    }

    Loop FindLoop() const
    {
        const Loop loop = Loops().find(call_, core_.chip.arch.saturates);
        if (loop == nullptr) {
            throw Fault{code::NOT_MODELLED,
                        Concat(name_, " from ", Info(Get(call_.sourceCount).dtype).name, " to ",
                               Info(call_.dst.dtype).name, " in this mode is not modelled"),
                        call_.site};
        }
        return loop;
    }

    Instruction Describe(const Run *runs, size_t runCount, uint32_t repeats) const
    {
        const auto operand = [this](uint32_t i) { return Operand{Space::UB, Get(i).view->buffer, bytes_[i]}; };
        return {name_, Pipe::V,  call_.site, true,   operand(0), call_.sourceCount, {operand(1), operand(2)},
                runs,  runCount, call_.op,   repeats};
    }

    void Report(const Instruction &instruction) const
    {
        if (core_.monitor != nullptr) {
            core_.monitor->OnInstruction(instruction);
        }
    }

    void Execute(const Run *runs, size_t runCount, uint32_t repeats) const
    {
        const Loop loop = FindLoop();
        if (core_.monitor != nullptr) {
            Report(Describe(runs, runCount, repeats));
        }
        for (const Run *run = runs; run != runs + runCount && core_.launch.hasData; ++run) {
            core_.ub.Compute({loop,
                              run->count,
                              call_.scalar,
                              run->dst,
                              call_.sourceCount,
                              {run->sources[0], run->sources[1]},
                              {bytes_[0], bytes_[1], bytes_[2]}});
        }
    }

    Core &core_;
    const VectorCall &call_;
    const char *name_;
    uint32_t bytes_[3] = {};
    uint32_t widest_ = 0;
};
}  // namespace

namespace device {
void RunVector(const VectorCall &call, int64_t count)
{
    VectorInstruction(call).RunCount(count);
}

void RunVector(const VectorCall &call, const Repeats &repeats)
{
    VectorInstruction(call).RunStrided(repeats);
}

void CopyUbElements(const VectorCall &call, uint64_t bytes)
{
    VectorInstruction(call).CopyElements(bytes);
}

void CopyUbBlocks(const VectorCall &call, uint32_t bursts, uint32_t blocks, uint32_t sourceGap, uint32_t dstGap)
{
    VectorInstruction(call).CopyBlocks(bursts, blocks * BLOCK_BYTES, (blocks + sourceGap) * BLOCK_BYTES,
                                       (blocks + dstGap) * BLOCK_BYTES);
}

void RunCompare(const VectorCall &call, Comparison comparison, uint32_t count)
{
    VectorInstruction(call).CompareCount(comparison, count);
}

void RunCompare(const VectorCall &call, Comparison comparison, const Repeats &repeats)
{
    VectorInstruction(call).CompareStrided(comparison, repeats);
}

void RunSelect(const VectorCall &call, const UbView &bits, SelectMode mode, uint32_t count)
{
    VectorInstruction(call).SelectCount(bits, mode, count);
}

void RunSelect(const VectorCall &call, const UbView &bits, SelectMode mode, const Repeats &repeats)
{
    VectorInstruction(call).SelectStrided(bits, mode, repeats);
}

void RunGather(const VectorCall &call, uint32_t base, uint32_t count)
{
    VectorInstruction(call).RunGather(base, count);
}
}  // namespace device
}  // namespace op_sim

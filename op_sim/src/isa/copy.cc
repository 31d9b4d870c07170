// Copies between GM and UB, and the scalar unit's reads and writes.
#include "isa/copy_loops.h"
#include "isa/cube/copies.h"
#include "model/round_up.h"

namespace op_sim {
namespace {
constexpr uint64_t MAX_BLOCKS = 65535;
constexpr uint64_t MAX_PADDED_BYTES = 2097151;

// Where the bytes of one burst lie within its blocks in UB.
struct BurstLayout {
    uint64_t left;
    uint64_t pitch;
    uint64_t blocksBytes;
};

void Report(const Core &core, const CopyCall &call, const Range &gm, const BurstLayout &layout, Dependence slack,
            const Effect &effect)
{
    std::vector<Flow> flows;
    for (uint32_t burst = 0; burst < call.bursts; ++burst) {
        const Range blocks{Space::UB, call.ub.buffer, call.ub.address + burst * layout.pitch, layout.blocksBytes, 8};
        const Range local = blocks.Part(layout.left, call.burstBytes);
        const Range global = gm.Part(burst * (call.burstBytes + call.gmGap), call.burstBytes);
        const uint64_t filled = layout.left + call.burstBytes;
        flows.push_back({Dependence::LANES, call.toUb ? local : global, {call.toUb ? global : local}});
        if (call.toUb && layout.left != 0) {
            flows.emplace_back(slack, blocks.Part(0, layout.left));
        }
        if (call.toUb && filled != layout.blocksBytes) {
            flows.emplace_back(slack, blocks.Part(filled, layout.blocksBytes - filled));
        }
    }
    Instruction instruction{call.name, call.toUb ? Pipe::MTE2 : Pipe::MTE3, call.site, flows.data(), flows.size()};
    instruction.atomic = call.toUb ? Atomic::NONE : core.registers.atomic.kind;
    instruction.bypassL2 = call.gm.bypassL2;
    instruction.effect = effect;
    core.Report(instruction);
}

// The mode's dtype, not the tensor's, says what the bytes are.
void CheckAtomic(const Core &core, const CopyCall &call, const Range &gm)
{
    const DtypeInfo &mode = Info(core.registers.atomic.dtype);
    if (gm.address % mode.bytes != 0 || call.burstBytes % mode.bytes != 0) {
        throw Fault{code::MISALIGNED,
                    Concat(call.name, " is atomic for ", mode.name, ", but stores part of an element"), call.site,
                    core.Locate(gm)};
    }
    if (mode.dtype != call.dtype) {
        core.Warn({code::WRONG_STATE,
                   Concat(call.name, " stores ", Info(call.dtype).name, " while stores are atomic for ", mode.name,
                          "; call SetAtomicNone first, or set the mode for this dtype"),
                   call.site, core.Locate(gm)});
    }
}

void StoreAtomically(Core &core, uint8_t *host, uint64_t address, uint64_t bytes)
{
    const AtomicMode &mode = core.registers.atomic;
    core.ub.Settle();
    mode.combine(host, core.ub.Read(address, bytes), host, 0, bytes / Info(mode.dtype).bytes);
}

void Fill(Core &core, uint64_t address, uint64_t bytes, const void *element, uint32_t elementBytes)
{
    uint8_t *destination = bytes == 0 ? nullptr : core.ub.Write(address, bytes);
    for (uint64_t i = 0; i < bytes; i += elementBytes) {
        std::memcpy(destination + i, element, elementBytes);
    }
}

void TransferOnce(Core &core, const CopyCall &call, const Padding &padding)
{
    if ((call.bursts == 0 || call.burstBytes == 0) &&
        IsEmpty(core, call.name, "length", 0, call.site, Capability::EMPTY_COPIES)) {
        return;
    }
    CheckFits("blockCount", call.bursts, MAX_BURSTS, call.site);
    const uint32_t elementBytes = Info(call.dtype).bytes;
    const uint64_t left = uint64_t{padding.left} * elementBytes;
    const uint64_t used = left + call.burstBytes + uint64_t{padding.right} * elementBytes;
    const uint64_t blocksBytes = RoundUp(used);
    const BurstLayout layout{left, blocksBytes + call.ubGap, blocksBytes};
    const uint64_t gmPitch = call.burstBytes + call.gmGap;
    core.CheckUb(call.ub, layout.pitch * (call.bursts - 1) + blocksBytes, BLOCK_BYTES, call.name, call.site);
    if (core.isCube) {
        return core.Report({call.name, Pipe::V, call.site, nullptr, 0});
    }
    const Range gm =
        core.CheckGm(call.gm, gmPitch * (call.bursts - 1) + call.burstBytes, !call.toUb, call.name, call.site);
    const bool atomic = !call.toUb && core.registers.atomic.kind != Atomic::NONE;
    if (atomic) {
        CheckAtomic(core, call, gm);
    }
    // With no padding asked for, the slack repeats the burst's first element. The 950 heeds isPad even then.
    const bool repeatsFirst =
        padding.left == 0 && padding.right == 0 && !(padding.fill && core.chip.arch.Has(Capability::REGISTER_BASED));
    if (core.monitor != nullptr) {
        Report(core, call, gm, layout, repeatsFirst || padding.fill ? Dependence::LANES : Dependence::GARBAGE,
               Effect::Moving(padding.value, elementBytes, repeatsFirst));
    }
    const Argument &argument = core.ArgumentOf(gm);
    for (uint32_t burst = 0; burst < call.bursts && core.launch.hasData; ++burst) {
        const uint64_t ub = call.ub.address + burst * layout.pitch;
        // What lies past the tensor does not exist on the host.
        const uint64_t offset = std::min(argument.HeldBytes(), gm.address + burst * gmPitch);
        const uint64_t bytes = std::min(call.burstBytes, argument.HeldBytes() - offset);
        uint8_t *host = argument.data + offset;
        if (call.toUb && bytes != call.burstBytes) {
            std::memset(core.ub.Write(ub + left, call.burstBytes), 0, call.burstBytes);
        }
        if (bytes == 0) {
            continue;
        }
        if (atomic) {
            StoreAtomically(core, host, ub, bytes);
            continue;
        }
        if (!call.toUb) {
            core.ub.Store(host, ub, bytes, argument.bytes >= core.launch.streamFromBytes);
            continue;
        }
        const void *slack = repeatsFirst ? static_cast<const void *>(host) : &padding.value;
        Fill(core, ub, left, slack, elementBytes);
        core.ub.Load(ub + left, host, bytes, argument.role == Role::INPUT);
        Fill(core, ub + left + call.burstBytes, blocksBytes - left - call.burstBytes, slack, elementBytes);
    }
}

void Transfer(Core &core, const CopyCall &call, const Padding &padding)
{
    InCopyLoops(core, call, [&](const CopyCall &each) { TransferOnce(core, each, padding); });
}

// `written` is null for a read.
void ReportScalar(const Core &core, const Range &element, const void *written, Site site)
{
    if (core.monitor != nullptr) {
        const Flow flow = written != nullptr
                              ? Flow(Dependence::LANES, element)
                              : Flow(Dependence::LANES, {Space::SCALAR, 0, 0, 1, element.elementBits}, {element});
        Instruction instruction{written != nullptr ? "SetValue" : "GetValue", Pipe::S, site, &flow, 1};
        instruction.effect = Effect::Moving();
        if (written != nullptr && element.Bytes() <= sizeof(uint64_t)) {
            instruction.effect.scalarBytes = element.ElementBytes();
            std::memcpy(&instruction.effect.scalar, written, element.Bytes());
        }
        core.Report(instruction);
    }
}
}  // namespace

Padding CheckPadded(const Core &core, const CopyCall &call, const Padding &padding)
{
    const uint32_t elementBytes = Info(call.dtype).bytes;
    if (MemoryAt(call.ub.end) != Memory::UB) {
        throw Fault{code::NOT_MODELLED, "DataCopyPad outside UB is not modelled; use DataCopy with Nd2NzParams",
                    call.site};
    }
    RequireSupport(core.chip, Op::DataCopyPad, call.dtype, call.dtype, Round::NONE, call.site);
    CheckFits("blockLen", call.burstBytes, MAX_PADDED_BYTES, call.site);
    if (padding.left != 0 || padding.right != 0) {
        CheckFits("leftPadding", padding.left, BLOCK_BYTES / elementBytes, call.site);
        CheckFits("rightPadding", padding.right, BLOCK_BYTES / elementBytes, call.site);
    }
    if ((call.burstBytes & (elementBytes - 1)) != 0) {
        throw Fault{
            code::BAD_ARGUMENT,
            Concat("blockLen is ", call.burstBytes, ", but it counts bytes and must be a multiple of ", elementBytes),
            call.site};
    }
    if (elementBytes == 8 && padding.value != 0) {
        throw Fault{code::BAD_ARGUMENT, "64-bit types take only 0 as paddingValue", call.site};
    }
    const int64_t leastGmGap = call.toUb ? -static_cast<int64_t>(call.burstBytes) : 0;
    if (static_cast<int64_t>(call.gmGap) < leastGmGap || static_cast<int64_t>(call.ubGap) < 0) {
        throw Fault{code::BAD_ARGUMENT, "only a load's srcStride may be negative, and it must be at least -blockLen",
                    call.site};
    }
    const std::optional<uint64_t> &preset = core.registers.padValue;
    return padding.fill || !preset ? padding : Padding{true, padding.left, padding.right, *preset};
}

namespace device {
void CopyElements(CopyCall call, uint32_t count)
{
    Core &core = Core::Current();
    const uint64_t bytes = uint64_t{count} * Info(call.dtype).bytes;
    call.burstBytes = bytes / BLOCK_BYTES * BLOCK_BYTES;
    if (call.burstBytes != bytes) {
        const Range gm = core.CheckGm(call.gm, 0, !call.toUb, call.name, call.site);
        const Fault fault{code::TAIL_DROPPED,
                          Concat("DataCopy of ", bytes, " bytes moves only ", call.burstBytes,
                                 ", in whole 32-byte blocks; use DataCopyPad for the tail"),
                          call.site, core.Locate(gm.Part(call.burstBytes, bytes - call.burstBytes))};
        if (call.burstBytes == 0) {
            throw fault;
        }
        core.Warn(fault);
    }
    CopyBlocks(call);
}

void CopyBlocks(const CopyCall &call)
{
    CheckFits("blockLen", call.burstBytes / BLOCK_BYTES, MAX_BLOCKS, call.site);
    if (call.gm.address % Info(call.dtype).bytes != 0) {
        throw Fault{code::MISALIGNED, "DataCopy's GM address lies inside an element; use DataCopyPad", call.site};
    }
    MemoryAt(call.ub.end) == Memory::UB ? Transfer(Core::Current(), call, {}) : CopyWithL1(call);
}

void CopyPadded(const CopyCall &call, const Padding &padding)
{
    Core &core = Core::Current();
    Transfer(core, call, CheckPadded(core, call, padding));
}

void ReadScalar(const UbView &tensor, void *value, uint32_t bytes, Site site)
{
    Core &core = Core::Current();
    core.CheckUb(tensor, bytes, bytes, "GetValue", site);
    ReportScalar(core, {Space::UB, tensor.buffer, tensor.address, 1, bytes * 8}, nullptr, site);
    core.sawZeros = !core.launch.hasData;
    const uint64_t zero = 0;
    std::memcpy(value, core.launch.hasData ? static_cast<const void *>(core.ub.Read(tensor.address, bytes)) : &zero,
                bytes);
}

void WriteScalar(const UbView &tensor, const void *value, uint32_t bytes, Site site)
{
    Core &core = Core::Current();
    core.CheckUb(tensor, bytes, bytes, "SetValue", site);
    ReportScalar(core, {Space::UB, tensor.buffer, tensor.address, 1, bytes * 8}, value, site);
    std::memcpy(core.ub.Write(tensor.address, bytes), value, bytes);
}

void ReadScalar(const GmView &tensor, void *value, uint32_t bytes, Site site)
{
    Core &core = Core::Current();
    const Range gm = core.CheckGm(tensor, bytes, false, "GetValue", site);
    ReportScalar(core, {Space::GM, gm.object, gm.address, 1, bytes * 8}, nullptr, site);
    core.sawZeros = !core.launch.hasData;
    const uint64_t zero = 0;
    const Argument &argument = core.ArgumentOf(gm);
    const bool exists = core.launch.hasData && gm.End() <= argument.HeldBytes();
    std::memcpy(value, exists ? static_cast<const void *>(argument.data + gm.address) : &zero, bytes);
}

void WriteScalar(const GmView &tensor, const void *value, uint32_t bytes, Site site)
{
    Core &core = Core::Current();
    const Range gm = core.CheckGm(tensor, bytes, true, "SetValue", site);
    ReportScalar(core, {Space::GM, gm.object, gm.address, 1, bytes * 8}, value, site);
    const Argument &argument = core.ArgumentOf(gm);
    if (core.launch.hasData && gm.End() <= argument.HeldBytes()) {
        core.ub.Settle();
        std::memcpy(argument.data + gm.address, value, bytes);
    }
}

void SetPadValue(uint64_t value, Dtype dtype, Site site)
{
    Call(Op::SetPadValue, site, dtype, dtype).core.registers.padValue = value;
}

// CANN fills the UB that no buffer has taken, and stores from there. The model leaves that part out.
void FillGm(Op op, const GmView &tensor, uint64_t count, uint64_t value, Dtype dtype, Site site)
{
    const Call call(op, site, dtype, dtype);
    Core &core = call.core;
    if (count == 0 || core.isCube) {
        return;
    }
    CheckFits("size", count, MAX_ARGUMENT_BYTES, site);
    const uint32_t bytes = Info(dtype).bytes;
    const Range gm = core.CheckGm(tensor, count * bytes, true, call.row.name, site);
    const Flow flow(Dependence::LANES, gm);
    const AtomicMode &mode = core.registers.atomic;
    if (mode.kind != Atomic::NONE) {
        call.Refuse(code::WRONG_STATE,
                    " runs while stores are atomic, so it would not set the values; call SetAtomicNone first");
    }
    core.registers.mask = {};
    core.flags.Pass({Pipe::V, Pipe::MTE3}, site);
    core.Report({call.row.name, Pipe::MTE3, site, &flow, 1});
    if (op == Op::InitGlobalMemory) {
        Barrier(Pipe::MTE3, site);
    }
    core.ub.Settle();
    const Argument &argument = core.ArgumentOf(gm);
    for (uint64_t at = gm.address; call.HasData() && at + bytes <= std::min(gm.End(), argument.HeldBytes());
         at += bytes) {
        std::memcpy(argument.data + at, &value, bytes);
    }
}

uint64_t AddressOf(const UbView &tensor, uint32_t bytes, Site site)
{
    Core &core = Core::Current();
    if (bytes != 0) {
        core.CheckUb(tensor, bytes, bytes, "operator()", site);
        core.sawZeros = !core.launch.hasData;
    }
    if (MemoryAt(tensor.end) != Memory::UB) {
        return tensor.address;  // no pointer, but its low half is the offset, as on a device
    }
    core.ub.Expose();
    if (core.monitor != nullptr && tensor.buffer >= 0) {
        core.monitor->OnExpose(tensor.buffer);
    }
    return core.ub.Base() + tensor.address;
}

UbView ViewAt(uint64_t address, Site site)
{
    const Core &core = Core::Current();
    const bool inCube = StartOf(Memory::L1) <= address && address < StartOf(Memory::COUNT);
    return core.buffers.ViewAt(inCube ? address : address - core.ub.Base(), site);
}

const void *KeepNote(const void *note, size_t bytes)
{
    return Core::Current().registers.notes.emplace(static_cast<const char *>(note), bytes).first->data();
}
}  // namespace device
}  // namespace op_sim

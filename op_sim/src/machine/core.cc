#include "machine/core.h"

#include <algorithm>

#include "machine/cube_state.h"
#include "machine/scheduler.h"
#include "model/guard.h"
#include "model/round_up.h"
#include "model/text.h"

namespace op_sim {
namespace {
// A kernel gets made-up GM addresses, far apart. A stray one then names its own argument, never a neighbour that
// the host's allocator happened to put there.
constexpr int ARGUMENT_SHIFT = 48;
constexpr uintptr_t ARGUMENT_MIDDLE = uintptr_t{1} << (ARGUMENT_SHIFT - 1);
constexpr size_t MAX_ARGUMENTS = 64;
// Tensors lie in pages of 2 MiB, so a read of one tile too many is seldom a fault on a device. One far away may be.
constexpr uint64_t NEARBY_BYTES = MAX_UB_BYTES;

// Only a chip without DataCopyPad has a need for GE's padding: to read a tail, or to write an output shorter than a
// block.
bool NeedsPadding(const Chip &chip, const Argument &argument, bool write)
{
    return chip.arch.Has(Capability::WHOLE_BLOCK_COPIES) && (!write || argument.bytes < BLOCK_BYTES);
}
}  // namespace

Core::Core(const Launch &blockLaunch, uint32_t blockIndex, const Watcher &watcher, Scheduler *turns)
    : launch(blockLaunch),
      chip(*launch.chip),
      index(blockIndex),
      isCube(launch.IsCube(index)),
      block(launch.mix.cube == 0 ? index : launch.BlockOf(index)),
      subBlock(isCube ? 0 : index - block * launch.mix.vector),
      hasVectorData(launch.hasData && !isCube),
      ub(!watcher && launch.skew == Skew::NONE && launch.hasData && HasSeparateOutputs(launch)),
      flags(*this, static_cast<bool>(watcher)),
      buffers(*this),
      cube(isCube ? std::make_unique<CubeState>() : nullptr),
      ubBytes_(chip.arch.ubBytes),
      scheduler_(turns)
{
    monitor = watcher ? watcher(*this) : nullptr;
    current_ = this;
}

Core::~Core()
{
    current_ = nullptr;
}

void Core::Warn(Fault fault) const
{
    if (monitor != nullptr) {
        fault.core = index;
        monitor->OnWarning(fault);
    }
}

Place Core::Locate(const Range &range, uint64_t begin, uint64_t end) const
{
    if (range.space == Space::UB || range.space == Space::CUBE) {
        return buffers.Locate(range.object, begin, end - begin);
    }
    return {range.space == Space::GM ? Concat("'", ArgumentOf(range).name, "'") : "a register",
            static_cast<int64_t>(begin), static_cast<int64_t>(end)};
}

void Core::RequireTurns() const
{
    if (scheduler_ == nullptr && launch.hasData) {
        throw NeedsTurns{};
    }
}

void Core::Yield(Site site)
{
    ub.Settle();
    if (scheduler_ != nullptr) {
        scheduler_->Yield(index, site);
    }
}

void Core::Signal(Channel channel, Pipe pipe, std::optional<uint32_t> member)
{
    RequireTurns();
    if (monitor != nullptr) {
        monitor->OnSignal(channel, pipe);
    }
    if (scheduler_ != nullptr) {
        scheduler_->Signal(member.value_or(index), channel);
    }
}

// A core that runs alone has no data, and so nothing to wait for.
void Core::Await(Channel channel, uint32_t first, uint32_t last, const char *call, Site site)
{
    RequireTurns();
    ub.Settle();
    if (scheduler_ != nullptr) {
        scheduler_->Await(index, channel, first, last, call, site);
    }
    if (monitor != nullptr) {
        monitor->OnAwait(channel, call);
    }
}

void Core::SetCrossFlag(uint32_t mode, Pipe pipe, uint32_t id, Site site)
{
    RequireTurns();
    const Channel channel = scheduler_ == nullptr ? 0 : scheduler_->crossFlags.Set(index, mode, id, site);
    if (monitor != nullptr) {
        monitor->OnSignal(channel, pipe);
    }
}

void Core::AwaitCrossFlag(uint32_t id, Site site)
{
    RequireTurns();
    ub.Settle();
    const Channel channel = scheduler_ == nullptr ? 0 : scheduler_->AwaitFlag(index, id, site);
    if (monitor != nullptr) {
        monitor->OnAwait(channel, "CrossCoreWaitFlag");
    }
}

// A device survives the use of a freed tensor, whose bytes stay until its buffer is filled again.
void Core::JudgeUb(UbView view, uint64_t bytes, uint32_t alignment, const char *call, Site site) const
{
    RequireIn(view, Memory::UB, call, site);
    const Place place = buffers.Locate(view.buffer, view.address, bytes);
    const std::string use = Concat(call, " uses ", Describe(place));
    if (!buffers.IsLive(view)) {
        Warn({code::USE_AFTER_FREE, use + " after FreeTensor; free it after its last use", site, place});
    }
    // The next tensor starts on a block, so the rest of this one's last block is its own.
    if (view.address + bytes > RoundUp(view.end)) {
        const int64_t end = buffers.Locate(view.buffer, view.end, 0).begin;
        throw Fault{code::UB_OUT_OF_BOUNDS,
                    Concat(use, ", but the tensor ends at byte ", end, "; shorten the call or enlarge the buffer"),
                    site, place};
    }
    if (view.address + bytes > ubBytes_) {
        throw Fault{
            code::UB_OVERFLOW,
            Concat(use, ", which lie past the ", ubBytes_, " bytes of UB on ", chip.name, "; use smaller tiles"), site,
            place};
    }
    if (view.address % alignment != 0) {
        throw Fault{code::MISALIGNED, Concat(use, ", but an operand must start on a multiple of ", alignment, " bytes"),
                    site, place};
    }
}

Range Core::CheckGm(const GmView &view, uint64_t bytes, bool write, const char *call, Site site) const
{
    const size_t found = (view.address >> ARGUMENT_SHIFT) - 1;
    if (found >= launch.arguments.size()) {
        if (launch.allocations != nullptr) {
            return CheckGm({launch.allocations->MadeUp(view.address, call, site)}, bytes, write, call, site);
        }
        if (const uintptr_t address = smallInputs.MadeUp(view.address)) {
            return CheckGm({address}, bytes, write, call, site);
        }
        throw Fault{code::GM_OUT_OF_BOUNDS,
                    Concat(call, " uses an address in none of the kernel's tensors; call SetGlobalBuffer first",
                           view.address == 0 ? "" : ". A __gm__ array in the kernel's source is not modelled"),
                    site};
    }
    const Argument &argument = launch.arguments[found];
    const auto offset = static_cast<int64_t>(view.address - ArgumentAddress(found));
    // Made twice, because copying one that was just written stalls the CPU.
    const auto range = [&] {
        return Range{Space::GM, static_cast<int32_t>(found), static_cast<uint64_t>(offset), bytes, 8};
    };
    const bool inside = offset >= 0 && range().End() <= argument.bytes;
    if (!inside || (write && argument.role == Role::INPUT)) {
        JudgeGm(range(), write, call, site);
    }
    return range();
}

uintptr_t ArgumentAddress(size_t argument)
{
    return ((argument + 1) << ARGUMENT_SHIFT) + ARGUMENT_MIDDLE;
}

// A device survives a read near the tensor, which gives bytes of others, and a write that stays in the padding.
void Core::JudgeGm(const Range &range, bool write, const char *call, Site site) const
{
    const Argument &argument = ArgumentOf(range);
    const Place place = Locate(range);
    const std::string use = Concat(call, write ? " writes " : " reads ", Describe(place));
    const bool padded = place.begin >= 0 && range.End() <= argument.PaddedBytes();
    if (padded && write && argument.role == Role::INPUT) {
        throw Fault{code::INPUT_WRITTEN, use + ", an input that other nodes may still read; write only to outputs",
                    site, place};
    }
    if (padded && NeedsPadding(chip, argument, write)) {
        return;
    }
    // An output that InferShape forgets is a scalar.
    const bool direct = launch.allocations != nullptr;
    const bool mayLackShape = !direct && argument.role == Role::OUTPUT && argument.bytes <= sizeof(uint64_t);
    const Fault fault{
        code::GM_OUT_OF_BOUNDS,
        Concat(use, ", which has ", argument.bytes,
               !padded  ? ""
               : direct ? ". That stays in the padding that aclrtMalloc adds on most chips"
                        : ". That stays in the padding that GE adds, but a caller through aclnn may have none",
               argument.holdsPadding && !direct                 ? "; in tiling, ask for these bytes on top of "
                                                                  "GetLibApiWorkSpaceSize(), or check the offset"
               : padded && std::string_view(call) == "DataCopy" ? "; use DataCopyPad for the tail"
                                                                : "; check the offset and the tail's length",
               mayLackShape ? ", and that InferShape sets this output's shape" : ""),
        site, place};
    const bool nearby = place.begin >= 0 && range.End() <= argument.bytes + NEARBY_BYTES;
    if (!padded && (write || !nearby)) {
        throw fault;
    }
    Warn(fault);
}

uint64_t RunCore(const Launch &launch, uint32_t index, const Watcher &watcher, Scheduler *scheduler)
{
    if (launch.parameters.empty() && launch.arguments.size() >= MAX_ARGUMENTS) {
        throw Fault{
            code::NOT_MODELLED, Concat("kernels with ", MAX_ARGUMENTS, " or more arguments are not modelled"), {}};
    }
    uint8_t *arguments[MAX_ARGUMENTS] = {};
    for (size_t i = 0; launch.parameters.empty() && i < launch.arguments.size(); ++i) {
        arguments[i] = reinterpret_cast<uint8_t *>(ArgumentAddress(i));
    }

    Core core(launch, index, watcher, scheduler);
    try {
        uint8_t *const *parameters = launch.parameters.empty() ? arguments : launch.parameters.data();
        // Only users' operators, which have a guard, pay for the copies.
        std::vector<uint8_t *> lent;
        if (g_guard != nullptr && !launch.parameters.empty()) {
            lent = core.smallInputs.Lend(launch);
            parameters = lent.data();
        }
        core.HeedTypeAtLoad();
        const KernelEntry entry = core.isCube && launch.cubeEntry != nullptr ? launch.cubeEntry : launch.entry;
        if (const std::optional<Mishap> mishap = RunGuarded([&] { entry(parameters); })) {
            throw Fault{mishap->timedOut ? code::TIMEOUT : code::CRASH,
                        Concat(launch.NameOf(index), " of the kernel ", mishap->message), mishap->site};
        }
        core.smallInputs.RequireUnchanged(launch);
        if (core.monitor != nullptr) {
            core.buffers.ReportLeaks();
            core.flags.ReportLeftovers();
            core.mutexes.ReportLeftovers(core);
            core.monitor->OnEnd();
        }
    } catch (Fault &fault) {
        fault.core = index;
        fault.sawZeros = core.sawZeros;
        fault.message += core.sawZeros ? ". This run has no data, so GetValue gave 0; verify runs with data" : "";
        throw;
    } catch (const Monitor::Stop &) {
    }
    return core.buffers.UsedBytes();
}

namespace device {
uint64_t TilingKey()
{
    return Core::Current().launch.tilingKey;
}

uint8_t *UserWorkspace()
{
    const Core &core = Core::Current();
    if (core.launch.allocations != nullptr) {
        return reinterpret_cast<uint8_t *>(reinterpret_cast<uintptr_t>(core.launch.systemWorkspace) +
                                           (uintptr_t{core.chip.arch.libraryWorkspaceMib} << 20));
    }
    const std::vector<Argument> &arguments = core.launch.arguments;
    const bool present = !arguments.empty() && arguments.back().role == Role::WORKSPACE;
    return present ? reinterpret_cast<uint8_t *>(ArgumentAddress(arguments.size() - 1)) : nullptr;
}

// It lies before the user's part. Only high-level calls use it, so any access is out of bounds.
uint8_t *SystemWorkspace()
{
    const uintptr_t bytes = uintptr_t{Core::Current().chip.arch.libraryWorkspaceMib} << 20;
    return reinterpret_cast<uint8_t *>(reinterpret_cast<uintptr_t>(UserWorkspace()) - bytes);
}

void RequireStaticTensors(const char *call, Site site)
{
    const Chip &chip = Core::Current().chip;
    if (!chip.arch.Has(Capability::STATIC_TENSORS)) {
        throw Fault{code::UNSUPPORTED, Concat(chip.name, " has no ", call, "; use a TPipe on this chip"), site};
    }
}

void ReadTiling(void *data, size_t bytes, Site site)
{
    const std::vector<uint8_t> &tiling = Core::Current().launch.tiling;
    if (bytes > tiling.size()) {
        throw Fault{code::GM_OUT_OF_BOUNDS,
                    Concat("the kernel reads ", bytes, " bytes of tiling data, but tiling wrote ", tiling.size(),
                           "; use one struct on both sides"),
                    site,
                    {"tiling", 0, static_cast<int64_t>(bytes)}};
    }
    std::memcpy(data, tiling.data(), bytes);
}

void ReportTruncation(const char *field, int64_t given, int64_t max, Site site)
{
    throw Fault{code::FIELD_OVERFLOW,
                Concat(field, " is ", given, ", but the field holds 0 to ", max, "; split the call"), site};
}
}  // namespace device
}  // namespace op_sim

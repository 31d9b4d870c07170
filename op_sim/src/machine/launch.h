#pragma once

#include <algorithm>
#include <cstdio>
#include <memory>
#include <vector>

#include "machine/monitor.h"
#include "model/chips.h"
#include "model/round_up.h"

namespace op_sim {
enum class Role : uint8_t { INPUT, OUTPUT, WORKSPACE };

constexpr uint64_t MAX_ARGUMENT_BYTES = uint64_t{1} << 46;

struct Argument {
    const char *name;
    Role role;
    uint64_t bytes;
    uint8_t *data = nullptr;
    // If not empty, the output is filled with copies of these bytes before the kernel starts.
    std::vector<uint8_t> initialElement{};
    // An output that is an input too starts as a copy of `initialValues`.
    bool overwritesInput = false;
    const uint8_t *initialValues = nullptr;
    // The model allocates the workspace, so that has GE's padding. A tensor's memory is the caller's, and has none.
    bool holdsPadding = false;

    // GE rounds each allocation up to a block and adds one more.
    uint64_t PaddedBytes() const { return RoundUp(bytes) + BLOCK_BYTES; }
    uint64_t HeldBytes() const { return holdsPadding ? PaddedBytes() : bytes; }
    bool StartsWithValues() const { return role == Role::INPUT || overwritesInput || !initialElement.empty(); }
};

// Which way approximate instructions err, by as much as they may on a device. MIXED goes by the value.
enum class Skew : uint8_t { NONE, UP, DOWN, MIXED };

// The arguments of a direct launch: allocations that lie at real addresses, and outlive the kernel.
class Allocations {
public:
    virtual ~Allocations() = default;
    // The made-up address that goes with a real one. Throws a Fault if that is in or near no allocation.
    virtual uintptr_t MadeUp(uintptr_t address, const char *call, Site site) const = 0;
    // Visits the parts of these bytes that hold values which no store of this launch has brought.
    virtual void ForEachWritten(size_t argument, uint64_t begin, uint64_t end,
                                const std::function<void(uint64_t, uint64_t)> &visit) const = 0;
};

// How a launch came by its mix of cores, from the weakest to the strongest.
enum class MixSource : uint8_t { DEFAULT, IMPLIED, DECLARED, BY_KEY };

struct Launch {
    const Chip *chip;
    KernelEntry entry;
    uint32_t blockDim;
    uint64_t tilingKey;
    std::vector<uint8_t> tiling;
    std::vector<Argument> arguments;  // inputs, outputs, workspace
    // Without data, every call is checked and reported to the monitor, but no byte moves and reads give zero.
    bool hasData = false;
    // An output this large would not stay in the host's caches.
    uint64_t streamFromBytes = uint64_t{16} << 20;
    Skew skew = Skew::NONE;
    // What the kernel is called with. If empty: the address of each argument, and a null for the tiling data.
    std::vector<uint8_t *> parameters{};
    std::shared_ptr<const void> owned{};  // what those and the arguments' names point to
    const Allocations *allocations = nullptr;
    uint8_t *systemWorkspace = nullptr;  // of a direct launch
    std::FILE *console = stderr;         // for what the kernel prints
    bool lacksSystemWorkspace = false;   // tiling has asked for less than CANN's own calls need
    Mix mix{};
    MixSource mixSource = MixSource::DEFAULT;
    // What Cube cores run, if not `entry`, and how to get it when the kernel turns out to have some.
    KernelEntry cubeEntry = nullptr;
    const std::function<KernelEntry()> *findCubeEntry = nullptr;

    // The vector cores are numbered first, as GetBlockIdx does, and then the Cube cores.
    uint32_t VectorCores() const { return blockDim * mix.vector; }
    uint32_t Cores() const { return blockDim * (mix.cube + mix.vector); }
    bool IsCube(uint32_t core) const { return core >= VectorCores(); }
    uint32_t BlockOf(uint32_t core) const { return IsCube(core) ? core - VectorCores() : core / mix.vector; }
    // Cores start block by block, each block's Cube core first.
    uint32_t CoreAt(uint32_t turn) const;
    // How many blocks the chip holds at once.
    uint32_t ResidentBlocks() const;
    std::string NameOf(uint32_t core) const;
};

// The made-up GM address at which a kernel finds an argument.
uintptr_t ArgumentAddress(size_t argument);

inline uint64_t OutputBytes(const Launch &launch)
{
    uint64_t bytes = 0;
    for (const Argument &argument : launch.arguments) {
        bytes += argument.role == Role::OUTPUT ? argument.bytes : 0;
    }
    return bytes;
}

// Shortcuts rely on inputs staying as they are, so an output must overlap no other argument.
inline bool HasSeparateOutputs(const Launch &launch)
{
    for (const Argument &a : launch.arguments) {
        for (const Argument &b : launch.arguments) {
            if (&a != &b && a.role != Role::INPUT && a.data < b.data + b.bytes && b.data < a.data + a.bytes) {
                return false;
            }
        }
    }
    return true;
}

inline void FillInitialValues(const Launch &launch)
{
    for (const Argument &argument : launch.arguments) {
        if (argument.initialValues != nullptr) {
            std::copy_n(argument.initialValues, argument.bytes, argument.data);
        }
        const std::vector<uint8_t> &element = argument.initialElement;
        for (uint64_t byte = 0; launch.hasData && !element.empty() && byte < argument.bytes; ++byte) {
            argument.data[byte] = element[byte % element.size()];
        }
    }
}

class Scheduler;

// Thrown by a core with data and no scheduler, at its first call whose effect depends on the order of the cores.
struct NeedsTurns {};

// Thrown by a core whose kernel turns out to need other cores than the launch has.
struct NeedsCores {
    Mix mix;
    MixSource source;
};

Launch WithCores(Launch launch, const NeedsCores &needs);

// Calls `run` with the launch, and again each time that the kernel asks for other cores.
template <typename Run>
auto OnItsCores(const Launch &launch, const Run &run) -> decltype(run(launch))
{
    NeedsCores needs;
    try {
        return run(launch);
    } catch (const NeedsCores &thrown) {
        needs = thrown;
    }
    return OnItsCores(WithCores(launch, needs), run);
}

// Runs one core on the calling thread and returns the UB bytes it took. Throws a Fault.
uint64_t RunCore(const Launch &launch, uint32_t index, const Watcher &watcher = {}, Scheduler *scheduler = nullptr);
}  // namespace op_sim

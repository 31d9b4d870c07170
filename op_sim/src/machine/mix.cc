// Which cores a launch has, and how a kernel asks for others.
#include <atomic>

#include "machine/core.h"
#include "model/text.h"

namespace op_sim {
namespace {
// A kernel may name its type outside any function. That runs as its library loads, where there is no core.
std::atomic<Mix> g_declaredAtLoad{Mix{}};
std::atomic<bool> g_isDeclaredAtLoad{false};
static_assert(alignof(Mix) == sizeof(Mix), "Clang would need libatomic");

void Ask(const Core &core, Mix mix, MixSource source)
{
    const Launch &launch = core.launch;
    if (mix == launch.mix || source < launch.mixSource) {
        return;
    }
    if (mix.cube != 0) {
        core.RequireCube({});
    }
    if (source > launch.mixSource) {
        throw NeedsCores{mix, source};
    }
    if (source != MixSource::IMPLIED) {
        throw Fault{code::BAD_ARGUMENT, "the kernel names two different types for itself; keep one", {}};
    }
}

void Declare(Core &core, Mix mix, bool signals, MixSource source)
{
    Ask(core, mix, source);
    core.registers.declared = true;
    core.registers.signals = signals;
}
}  // namespace

uint32_t Launch::CoreAt(uint32_t turn) const
{
    if (mix.cube == 0) {
        return turn;
    }
    const uint32_t block = turn / (1U + mix.vector);
    const uint32_t place = turn % (1U + mix.vector);
    return place == 0 ? VectorCores() + block : block * mix.vector + place - 1;
}

uint32_t Launch::ResidentBlocks() const
{
    return mix.cube == 0 ? chip->vectorCores : CubeCores(*chip);
}

std::string Launch::NameOf(uint32_t core) const
{
    return IsCube(core) ? Concat("Cube core ", BlockOf(core)) : Concat(mix.cube == 0 ? "core " : "vector core ", core);
}

Launch WithCores(Launch launch, const NeedsCores &needs)
{
    launch.mix = needs.mix;
    launch.mixSource = needs.source;
    if (launch.mix.cube != 0 && launch.findCubeEntry != nullptr) {
        launch.cubeEntry = (*launch.findCubeEntry)();
    }
    return launch;
}

void Core::RequireCube(Site site) const
{
    if (!chip.arch.Has(Capability::CUBE_CALLS)) {
        throw Fault{code::NOT_MODELLED,
                    Concat("the Cube unit of ", chip.name, " is not modelled; that of A2 and A3 is"), site};
    }
}

void Core::HeedTypeAtLoad() const
{
    if (const Mix mix = g_declaredAtLoad; mix.cube != 0 && chip.arch.Has(Capability::CUBE_CALLS)) {
        Ask(*this, mix, MixSource::DECLARED);
    }
}

namespace device {
int64_t BlockIndex()
{
    const Core &core = Core::Current();
    return core.isCube ? core.block : core.index;
}

int64_t BlockCount()
{
    return Core::Current().launch.blockDim;
}

// Only a program with Cube cores asks this as it runs. If its kernel then starts again with some, the finding is
// dropped.
bool OnCube()
{
    const Core &core = Core::Current();
    const Launch &launch = core.launch;
    if (launch.allocations != nullptr && launch.mix.cube == 0 && !core.registers.declared && !g_isDeclaredAtLoad) {
        core.Warn(
            {code::NOT_MODELLED,
             "the kernel asks which kind of core it is on, but names no type, so it ran on vector cores alone and "
             "nothing under ASCEND_IS_AIC was run; give it __cube__, __vector__ or __mix__",
             {}});
    }
    return core.isCube;
}

int64_t SubBlockIndex()
{
    return Core::Current().subBlock;
}

int64_t SubBlockCount()
{
    const Core &core = Core::Current();
    return core.isCube ? 1 : core.launch.mix.vector;
}

void ImplyCores(Mix mix)
{
    if (const Core &core = Core::Current(); !core.registers.declared) {
        Ask(core, mix, MixSource::IMPLIED);
    }
}

void DeclareCores(Mix mix, bool signals)
{
    if (Core::IsRunning()) {
        Declare(Core::Current(), mix, signals, MixSource::DECLARED);
    } else {
        g_declaredAtLoad = mix;
        g_isDeclaredAtLoad = true;
    }
}

void DeclareCores(uint64_t tilingKey, Mix mix, bool signals)
{
    if (Core &core = Core::Current(); core.launch.tilingKey == tilingKey) {
        Declare(core, mix, signals, MixSource::BY_KEY);
    }
}
}  // namespace device
}  // namespace op_sim

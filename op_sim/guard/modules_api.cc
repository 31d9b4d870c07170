// What the guarded model adds to the C interface of api/op_sim_api.h. It starts with no operator, and gets one as
// modules: first the host side, then each build of the kernel that a node needs.
#include <dlfcn.h>

#include "api/answer.h"
#include "api/op_sim_api.h"
#include "ge/kernel_builds.h"
#include "model/guard.h"
#include "watchdog.h"

namespace op_sim {
namespace {
Json Load(const char *path)
{
    const std::optional<Mishap> mishap = RunGuarded([&] {
        if (dlopen(path, RTLD_NOW | RTLD_LOCAL) == nullptr) {
            throw Error("parse", dlerror());
        }
    });
    if (mishap) {
        throw Error("parse", "the initialiser of a global variable " + Describe(*mishap));
    }
    if (GetRegistry().definitions.empty()) {
        return Json::Object();
    }
    if (const std::optional<Mishap> inOpDef = RunGuarded(GetDefinition)) {
        throw Error("parse", "the OpDef's constructor " + Describe(*inOpDef));
    }
    return Json::Object();
}

Json KernelSources(bool usesCube)
{
    Json json = Json::Object();
    for (const auto &[name, source] : AllBuildSources(usesCube)) {
        json.Add(name, source.Whole());
    }
    return json;
}
}  // namespace

// Loads a module with its code under the guard, and answers {}. A process in which that code has crashed is good for
// nothing but the answer, since the system's loader was left halfway.
OP_SIM_EXPORT const char *OpSimTryModule(const char *path)
{
    return Answer([&] { return Load(path); });
}

// {name: source} of every build of the kernel.
OP_SIM_EXPORT const char *OpSimKernelSources(bool usesCube)
{
    return Answer([&] { return KernelSources(usesCube); });
}

// `builder` is called, on the thread of the node, for a build that is needed and not loaded.
OP_SIM_EXPORT void OpSimSetKernelBuilder(KernelBuilder builder)
{
    SetKernelBuilder(builder);
}

// Until the next call, a signal whose bit is set ends the operator's code as a timeout does. For one thread only.
OP_SIM_EXPORT void OpSimInterruptOn(uint64_t signals)
{
    guard::InterruptOn(signals);
}
}  // namespace op_sim

#include "ge/kernel_builds.h"

#include <atomic>
#include <mutex>

#include "model/error.h"
#include "model/text.h"

namespace op_sim {
namespace {
std::mutex g_mutex;
std::atomic<KernelBuilder> g_builder{nullptr};

std::map<std::string, KernelEntry> &Entries()
{
    static std::map<std::string, KernelEntry> entries;
    return entries;
}

KernelEntry FindKernel(const KernelBuild &build)
{
    const std::lock_guard<std::mutex> lock(g_mutex);
    const auto found = Entries().find(BuildName(build));
    return found == Entries().end() ? nullptr : found->second;
}
}  // namespace

bool RegisterKernel(const char *name, KernelEntry entry)
{
    const std::lock_guard<std::mutex> lock(g_mutex);
    Entries()[name] = entry;
    return true;
}

void SetKernelBuilder(KernelBuilder builder)
{
    g_builder = builder;
}

KernelEntry RequireKernel(const KernelBuild &build)
{
    KernelEntry entry = FindKernel(build);
    if (const KernelBuilder builder = g_builder; entry == nullptr && builder != nullptr) {
        builder(BuildName(build).c_str(), BuildSource(build).Whole().c_str());
        entry = FindKernel(build);
    }
    if (entry == nullptr) {
        throw Error("select_kernel", Concat("the kernel could not be built as ", BuildName(build)));
    }
    return entry;
}
}  // namespace op_sim

// Does for the host what CANN's op_build does for a device: from the OpDef, it writes the source that compiles the
// kernel for one architecture and one combination of dtypes.
#pragma once

#include "ge/definition.h"

namespace op_sim {
struct KernelBuild {
    const Architecture *arch;
    const Combination *combination;
    std::optional<uint64_t> key;  // if the build serves that tiling key alone
    bool cube = false;            // for the Cube cores of a kernel that has some
};

// CANN compiles the kernel once for each tiling key. The host does so only where the code differs by more than
// TILING_KEY_IS. Throws std::invalid_argument for a key that has no kernel.
std::optional<uint64_t> KeyOfBuild(uint64_t tilingKey);

// A build that stands for the others of its combination, before any node is tiled.
KernelBuild FirstBuild(const Architecture &arch, const Combination &combination);

// An identifier, and the namespace that the build lives in.
std::string BuildName(const KernelBuild &build);

// What CANN defines ahead of the kernel: the macros of its dtypes, and the tiling structs.
std::string BuildPrologue(const KernelBuild &build);

struct BuildText {
    std::string head;  // the same for all builds for one kind of core
    std::string body;  // takes the kernel from kernel_source.inc, and registers its entry when it is loaded

    std::string Whole() const { return head + body; }
};

BuildText BuildSource(const KernelBuild &build);

// By name, for every chip of the OpDef: the first builds, and those of the keys that have their own tiling struct.
// With `usesCube`, each has a twin for the Cube cores.
std::map<std::string, BuildText> AllBuildSources(bool usesCube);
}  // namespace op_sim

// Linked with an operator's host sources, this writes the source of each build of its kernel to a file of its own, and
// leaves the other files empty. Its arguments are TRUE or FALSE, for whether the kernel uses the Cube, and the files.
#include <fstream>
#include <iostream>
#include <sstream>

#include "ge/kernel_source.h"

namespace op_sim {
namespace {
// An untouched file is not compiled again.
void WriteIfChanged(const std::string &path, const std::string &text)
{
    std::ostringstream old;
    std::ifstream file(path);
    old << file.rdbuf();
    if ((!file || old.str() != text) && !(std::ofstream(path) << text)) {
        throw std::runtime_error("cannot write " + path);
    }
}

void WriteBuilds(bool usesCube, const std::vector<std::string> &paths)
{
    const std::map<std::string, std::string> sources = AllBuildSources(usesCube);
    if (sources.size() > paths.size()) {
        throw std::runtime_error("the OpDef needs " + std::to_string(sources.size()) +
                                 " builds of the kernel; raise MAX_BUILDS of its op_sim_add_operator");
    }
    auto next = sources.begin();
    for (const std::string &path : paths) {
        WriteIfChanged(path, next == sources.end() ? "" : next++->second);
    }
}
}  // namespace
}  // namespace op_sim

int main(int argc, char **argv)
{
    try {
        op_sim::WriteBuilds(std::string(argv[1]) == "TRUE", {argv + 2, argv + argc});
        return 0;
    } catch (const std::exception &error) {
        std::cerr << error.what() << "\n";
        return 1;
    }
}

// Linked with an operator's host sources, this writes the builds of its kernel to files, and leaves any others empty.
// Its arguments are TRUE or FALSE, for whether the kernel uses the Cube, its shared header or "", and the files.
#include <fstream>
#include <iostream>
#include <sstream>

#include "ge/kernel_source.h"
#include "model/text.h"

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

std::string Undefinitions(const std::string &source)
{
    const std::string directive = "#define ";
    std::istringstream lines(source);
    std::string text;
    for (std::string line; std::getline(lines, line);) {
        if (line.rfind(directive, 0) == 0) {
            const size_t end = line.find_first_of(" (", directive.size());
            text += "#undef " + line.substr(directive.size(), end - directive.size()) + "\n";
        }
    }
    return text;
}

// A file for each build or, with a shared header, for each kind of core.
std::vector<std::string> Files(bool usesCube, const std::string &sharedHeader)
{
    std::vector<std::string> files;
    std::map<std::string, std::string> bodiesByHead;
    for (const auto &[name, source] : AllBuildSources(usesCube)) {
        if (sharedHeader.empty()) {
            files.push_back(source.Whole());
        } else {
            bodiesByHead[source.head] += source.body + Undefinitions(source.body);
        }
    }
    for (const auto &[head, bodies] : bodiesByHead) {
        files.push_back(
            Concat(head, "namespace file", files.size(), " {\n#include \"", sharedHeader, "\"\n", bodies, "}\n"));
    }
    return files;
}

void WriteBuilds(const std::vector<std::string> &files, const std::vector<std::string> &paths)
{
    if (files.size() > paths.size()) {
        throw std::runtime_error(Concat("the OpDef needs ", files.size(),
                                        " files for its kernel; raise MAX_FILES of its op_sim_add_operator"));
    }
    for (size_t i = 0; i < paths.size(); ++i) {
        WriteIfChanged(paths[i], i < files.size() ? files[i] : "");
    }
}
}  // namespace
}  // namespace op_sim

int main(int argc, char **argv)
{
    try {
        op_sim::WriteBuilds(op_sim::Files(std::string(argv[1]) == "TRUE", argv[2]), {argv + 3, argv + argc});
        return 0;
    } catch (const std::exception &error) {
        std::cerr << error.what() << "\n";
        return 1;
    }
}

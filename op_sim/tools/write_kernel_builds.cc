// Linked with an operator's host sources, this does for the host what CANN's op_build does for a device: it reads
// the OpDef and writes one source file for each architecture and dtype, which builds the kernel for just those.
//
// It writes to the working folder, where kernel_source.inc includes the kernel. builds.txt lists the files, and
// ports.txt the kernel's tensors.
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "ge/definition.h"
#include "model/dtypes.h"
#include "model/text.h"

namespace op_sim {
namespace {
std::string Upper(std::string text)
{
    for (char &c : text) {
        c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    }
    return text;
}

// CANN's rule for the kernel's entry and file: a capital starts a word, except inside an acronym.
std::string SnakeCase(const std::string &type)
{
    const auto at = [&](size_t i) { return static_cast<unsigned char>(type[i]); };
    std::string name;
    for (size_t i = 0; i < type.size(); ++i) {
        const bool starts =
            i > 0 && std::isupper(at(i)) && at(i - 1) != '_' && (!std::isupper(at(i - 1)) || std::islower(at(i + 1)));
        name += Concat(starts ? "_" : "", std::string(1, static_cast<char>(std::tolower(at(i)))));
    }
    return name;
}

std::string TilingDeclarations(const Definition &definition)
{
    if (!definition.tilingStruct) {
        return "";
    }
    const TilingStruct &standard = *definition.tilingStruct;
    std::map<std::string, std::string> fields{{standard.name, standard.fields}};
    std::string text = "#define OP_SIM_KEYS_WITH_OWN_STRUCT";
    for (const auto &[key, own] : definition.tilingStructsByKey) {
        text += own.name == standard.name ? "" : Concat(" ", key, "U,");
        fields[own.name] = own.fields;
    }
    for (const auto &[name, members] : fields) {
        text += Concat("\nstruct ", name, " { ", members, "};");
    }
    return Concat(text, "\nusing OpSimTilingData = ", standard.name, ";\n");
}

std::string BuildSource(const Definition &definition, const Architecture &arch, const Column &column,
                        const std::string &name)
{
    const std::string entry = SnakeCase(definition.type);
    const std::vector<Port> ports = AllPorts(definition.signature);
    std::ostringstream out;
    out << "#include \"op_sim/kernel_prelude.h\"\n"
        << "#define __CCE_AICORE__ " << arch.coreVersion << "\n#define __NPU_ARCH__ " << arch.npuArch << "\n";
    std::string arguments;
    for (size_t i = 0; i < ports.size(); ++i) {
        const std::string port = Upper(ports[i].name);
        out << "#define DTYPE_" << port << " " << Info(column[i]).cppName << "\n"
            << "#define ORIG_DTYPE_" << port << " " << Info(column[i]).geName << "\n"
            << "#define FORMAT_" << port << " FORMAT_ND\n";
        arguments += Concat("a[", i, "], ");
    }
    out << "#define " << entry << " " << entry << "_" << name << "\n"
        << "namespace " << name << " {\n";
    out << TilingDeclarations(definition) << "#include \"kernel_source.inc\"\n"
        << "static void Enter(uint8_t *const *a) { " << entry << "(" << arguments << "a[" << ports.size() << "], a["
        << ports.size() + 1 << "]); }\n"
        << "[[maybe_unused]] static const bool registered = op_sim::RegisterKernel(op_sim::Arch{"
        << static_cast<int>(arch.id) << "}, {"
        << Join(column, [](Dtype dtype) { return Concat("op_sim::Dtype{", static_cast<int>(dtype), "}"); })
        << "}, Enter);\n}\n";
    return out.str();
}

// An untouched file is not compiled again.
void WriteIfChanged(const std::string &path, const std::string &text)
{
    std::ostringstream old;
    old << std::ifstream(path).rdbuf();
    if (old.str() != text && !(std::ofstream(path) << text)) {
        throw std::runtime_error("cannot write " + path);
    }
}

void WriteBuilds()
{
    const Definition &definition = GetDefinition();
    std::set<std::string> written;
    for (const Chip &chip : CHIPS) {
        for (const Column &column : definition.Columns(chip)) {
            const std::string name = Concat("core", chip.arch.coreVersion, "_",
                                            Join(column, [](Dtype dtype) { return Info(dtype).name; }, "_"));
            if (written.insert(name).second) {
                WriteIfChanged(name + ".cc", BuildSource(definition, chip.arch, column, name));
            }
        }
    }
    WriteIfChanged("builds.txt", Join(written, [](const std::string &name) { return name + ".cc"; }, "\n"));
    WriteIfChanged("ports.txt", Join(AllPorts(definition.signature), [](const Port &port) { return port.name; }, "\n"));
}
}  // namespace
}  // namespace op_sim

int main()
{
    try {
        op_sim::WriteBuilds();
        return 0;
    } catch (const std::exception &error) {
        std::cerr << error.what() << "\n";
        return 1;
    }
}

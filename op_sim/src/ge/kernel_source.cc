#include "ge/kernel_source.h"

#include <sstream>

#include "ge/template_keys.h"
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

std::string EntryName()
{
    const std::string &stated = GetRegistry().kernelEntry;
    return stated.empty() ? SnakeCase(GetDefinition().type) : stated;
}

// A struct comes after those that it holds. The model's own, such as SoftMaxTiling, come from its kernel headers.
void Declare(const TilingStruct &tiling, std::set<std::string> &declared, std::ostream &out)
{
    if (!declared.insert(tiling.name).second) {
        return;
    }
    if (tiling.file.find("op_sim/include/") != std::string::npos) {
        out << "#include \"kernel_tiling/kernel_tiling.h\"\n";
        return;
    }
    std::string members;
    for (const TilingStruct::Field &field : tiling.fields) {
        if (field.nested != nullptr) {
            Declare(*field.nested, declared, out);
        }
        members += Concat(field.type, " ", field.name, field.count == 0 ? "" : Concat("[", field.count, "]"), "; ");
    }
    out << "struct alignas(8) " << tiling.name << " { " << members << "};\n";
}

void DeclareTiling(const Definition &definition, std::optional<uint64_t> key, std::ostream &out)
{
    const TilingStruct *chosen = definition.TilingStructFor(key);
    if (chosen == nullptr) {
        return;
    }
    std::set<std::string> declared;
    Declare(*chosen, declared, out);
    if (definition.tilingStruct) {
        Declare(*definition.tilingStruct, declared, out);
    }
    for (const auto &entry : definition.tilingStructsByKey) {
        Declare(entry.second, declared, out);
    }
    out << "using OpSimTilingData = " << chosen->name << ";\n";
}

// An output that has an input's name gets _REF after it.
void DefinePorts(const Signature &signature, const Combination &combination, std::ostream &out)
{
    const std::vector<Port> ports = AllPorts(signature);
    for (size_t i = 0; i < ports.size(); ++i) {
        const bool isRef = i >= signature.inputs.size() && FindPort(signature.inputs, ports[i].name);
        const std::string port = Upper(ports[i].name) + (isRef ? "_REF" : "");
        const DtypeInfo &dtype = Info(combination.dtypes[i]);
        out << "#define DTYPE_" << port << " " << dtype.cppName << "\n"
            << "#define ORIG_DTYPE_" << port << " " << dtype.geName << "\n"
            << "#define FORMAT_" << port << " " << combination.formats[i] << "\n";
    }
}
}  // namespace

std::optional<uint64_t> KeyOfBuild(uint64_t tilingKey)
{
    const Registry &registry = GetRegistry();
    const Definition &definition = GetDefinition();
    if (!registry.templateKeys.declared.empty()) {
        DecodeTemplateKey(registry.templateKeys, tilingKey);
        return tilingKey;
    }
    const TilingStruct *standard = definition.TilingStructFor(std::nullopt);
    const TilingStruct *own = definition.TilingStructFor(tilingKey);
    const bool differs = own != nullptr && (standard == nullptr || own->name != standard->name);
    return differs || registry.kernelNeedsConstantKey ? std::optional(tilingKey) : std::nullopt;
}

KernelBuild FirstBuild(const Architecture &arch, const Combination &combination)
{
    const TemplateKeys &keys = GetRegistry().templateKeys;
    return {&arch, &combination, keys.declared.empty() ? KeyOfBuild(0) : FirstTemplateKey(keys)};
}

std::string BuildName(const KernelBuild &build)
{
    constexpr size_t maxLength = 120;  // it names files too
    std::string ports;
    for (size_t i = 0; i < build.combination->dtypes.size(); ++i) {
        const ge::Format format = build.combination->formats[i];
        ports += Concat("_", Info(build.combination->dtypes[i]).name,
                        format == ge::FORMAT_ND ? "" : ge::GetFormatName(format));
    }
    if (ports.size() > maxLength) {
        ports = Concat(ports.substr(0, maxLength), "_", std::hash<std::string>{}(ports));
    }
    return Concat("core", build.arch->coreVersion, build.cube ? "cube" : "", ports,
                  build.key ? Concat("_key", *build.key) : "");
}

std::string BuildPrologue(const KernelBuild &build)
{
    const Definition &definition = GetDefinition();
    const TemplateKeys &keys = GetRegistry().templateKeys;
    std::ostringstream out;
    DefinePorts(definition.signature, *build.combination, out);
    if (build.key) {
        out << "#define TILING_KEY_VAR " << *build.key << "UL\n";
    }
    if (!keys.declared.empty()) {
        const auto [arguments, own] = DecodeTemplateKey(keys, *build.key);
        out << "#define OP_SIM_ENTRY_INSTANCE " << EntryName() << "<" << arguments << ">\n"
            << (own.empty() ? "" : Concat("#define OP_SIM_TILING_STRUCT ", own, "\n"));
    }
    DeclareTiling(definition, build.key, out);
    return out.str();
}

BuildText BuildSource(const KernelBuild &build)
{
    const Definition &definition = GetDefinition();
    const TemplateKeys &keys = GetRegistry().templateKeys;
    const std::string name = BuildName(build);
    const std::string entry = EntryName();
    const std::string head =
        Concat("#include \"op_sim/kernel_prelude.h\"\n#define __CCE_AICORE__ ", build.arch->coreVersion,
               "\n#define __NPU_ARCH__ ", build.arch->npuArch, "\n", build.cube ? "#define OP_SIM_CUBE_CORE 1\n" : "");
    std::ostringstream out;
    std::string call = entry;
    if (keys.declared.empty()) {
        // An entry has C linkage, which no namespace keeps apart.
        out << "#define " << entry << "(...) OP_SIM_IF_THREE(" << entry << "_" << name << ", " << entry
            << ", __VA_ARGS__)(__VA_ARGS__)\n";
    } else {
        call = Concat(name, "::OP_SIM_ENTRY_INSTANCE");
    }
    std::string arguments = "a[0]";
    const size_t added = definition.functions.computedShapes.empty() ? 2 : 3;  // shapes, workspace and tiling
    for (size_t i = 1; i < build.combination->dtypes.size() + added; ++i) {
        arguments += Concat(", a[", i, "]");
    }
    out << "namespace " << name << " {\n"
        << BuildPrologue(build) << "#include \"kernel_source.inc\"\n"
        << "static void OpSimEnter(uint8_t *const *a) { " << call << "(" << arguments << "); }\n"
        << "[[maybe_unused]] static const bool g_opSimRegistered = op_sim::RegisterKernel(\"" << name
        << "\", OpSimEnter);\n}\n";
    return {head, out.str()};
}

std::map<std::string, BuildText> AllBuildSources(bool usesCube)
{
    const Definition &definition = GetDefinition();
    std::map<std::string, BuildText> sources;
    const auto add = [&](const KernelBuild &build) {
        for (const bool cube : {false, usesCube && build.arch->Has(Capability::CUBE_CALLS)}) {
            const KernelBuild twin{build.arch, build.combination, build.key, cube};
            if (BuildText &source = sources[BuildName(twin)]; source.body.empty()) {
                source = BuildSource(twin);
            }
        }
    };
    for (const Chip &chip : CHIPS) {
        for (const Combination &combination : definition.Combinations(chip)) {
            add(FirstBuild(chip.arch, combination));
            if (GetRegistry().templateKeys.declared.empty() && !GetRegistry().kernelNeedsConstantKey) {
                add({&chip.arch, &combination, std::nullopt});
                for (const auto &entry : definition.tilingStructsByKey) {
                    add({&chip.arch, &combination, KeyOfBuild(entry.first)});
                }
            }
        }
    }
    return sources;
}
}  // namespace op_sim

#include "ge/op_def_reader.h"

#include <utility>

#include "model/dtypes.h"
#include "model/error.h"
#include "model/text.h"
#include "register/op_def.h"

namespace op_sim {
namespace {
constexpr size_t MAX_COMBINATIONS = 100000;

// A format that only names a dense tensor's axes. The others tile its data.
bool IsLabel(ge::Format format)
{
    const std::string name = ge::GetFormatName(format);
    return name.find_first_not_of("NCDHWL") == std::string::npos;
}

bool IsModelled(const Combination &combination)
{
    const auto isKnown = [](Dtype dtype) { return Info(dtype).dtype != Dtype::UNDEFINED; };
    return std::all_of(combination.dtypes.begin(), combination.dtypes.end(), isKnown) &&
           std::all_of(combination.formats.begin(), combination.formats.end(), IsLabel);
}
}  // namespace

struct Access {
    using Ports = std::vector<ops::OpParamDef>;

    // A chip's configuration overrides what it says of the ports that it names.
    static void AddPorts(Ports &ports, const ops::PortList &declared, const ops::PortList &overrides)
    {
        for (ops::OpParamDef port : declared.ports_) {
            for (const ops::OpParamDef &other : overrides.ports_) {
                if (other.name_ != port.name_) {
                    continue;
                }
                if (!other.dtypes_.empty()) {
                    port.DataType(other.dtypes_).dtypesAreFree_ = other.dtypesAreFree_;
                }
                if (!other.dtypes_.empty() || !other.formats_.empty()) {
                    port.Format(other.formats_).formatsAreFree_ = other.formatsAreFree_;
                }
                port.initialValues_ = other.initialValues_.empty() ? port.initialValues_ : other.initialValues_;
            }
            ports.push_back(port);
        }
    }

    // The length of the lists that give one value for each combination.
    static size_t CommonLength(const Ports &ports)
    {
        const ops::OpParamDef *first = nullptr;
        size_t length = 1;
        for (const ops::OpParamDef &port : ports) {
            const size_t dtypes = port.dtypesAreFree_ ? 0 : port.dtypes_.size();
            const size_t formats = port.formatsAreFree_ ? 0 : port.formats_.size();
            if (port.dtypes_.empty() && port.followed_.empty()) {
                RefuseDefinition(
                    Concat("port '", port.name_, "' has no dtypes; give it DataType, DataTypeList or Follow"));
            }
            if (dtypes != 0 && formats != 0 && dtypes != formats) {
                RefuseDefinition(Concat("port '", port.name_, "' lists ", dtypes, " dtypes but ", formats,
                                        " formats; give one format for each dtype"));
            }
            const size_t own = std::max(dtypes, formats);
            if (own != 0 && first != nullptr && own != length) {
                RefuseDefinition(Concat("the OpDef lists ", length, " dtypes for '", first->name_, "' but ", own,
                                        " for '", port.name_, "'; give every port one for each combination"));
            }
            if (own != 0 && first == nullptr) {
                first = &port;
                length = own;
            }
        }
        return length;
    }

    static size_t Followed(const Ports &ports, const ops::OpParamDef &port)
    {
        const auto found =
            std::find_if(ports.begin(), ports.end(), [&](const auto &each) { return each.name_ == port.followed_; });
        if (found == ports.end()) {
            RefuseDefinition(
                Concat("port '", port.name_, "' follows '", port.followed_, "', which is no port; name an input"));
        }
        return static_cast<size_t>(found - ports.begin());
    }

    static bool Follows(const ops::OpParamDef &port, ops::FollowType what)
    {
        return !port.followed_.empty() && (port.follows_ == what || port.follows_ == ops::FollowType::ALL);
    }

    // `choices` counts through the free lists, each one a digit. It is 0 afterwards unless it was past the last.
    static Combination Pick(const Ports &ports, size_t position, size_t &choices)
    {
        const auto index = [&](size_t size, bool isFree) {
            return isFree ? std::exchange(choices, choices / size) % size : position;
        };
        Combination combination;
        for (const ops::OpParamDef &port : ports) {
            const size_t dtype = port.dtypes_.empty() ? 0 : index(port.dtypes_.size(), port.dtypesAreFree_);
            combination.dtypes.push_back(port.dtypes_.empty() ? Dtype::UNDEFINED
                                                              : static_cast<Dtype>(port.dtypes_[dtype]));
            combination.formats.push_back(port.formats_.empty()
                                              ? ge::FORMAT_ND
                                              : port.formats_[index(port.formats_.size(), port.formatsAreFree_)]);
            combination.initialValues.emplace_back();
            if (!port.initialValues_.empty()) {
                combination.initialValues.back() =
                    port.initialValues_[std::min(dtype, port.initialValues_.size() - 1)].number_;
            }
        }
        for (size_t i = 0; i < ports.size(); ++i) {
            if (Follows(ports[i], ops::FollowType::DTYPE)) {
                combination.dtypes[i] = combination.dtypes[Followed(ports, ports[i])];
            }
            if (Follows(ports[i], ops::FollowType::FORMAT)) {
                combination.formats[i] = combination.formats[Followed(ports, ports[i])];
            }
        }
        return combination;
    }

    static std::vector<Combination> Combinations(const ops::OpDef &opDef, const ops::OpAICoreConfig &config)
    {
        Ports ports;
        AddPorts(ports, opDef.inputs_, config.inputs_);
        AddPorts(ports, opDef.outputs_, config.outputs_);
        const size_t length = CommonLength(ports);
        std::vector<Combination> combinations;
        for (size_t count = 0;; ++count) {
            size_t choices = count / length;
            Combination combination = Pick(ports, count % length, choices);
            if (choices != 0) {
                return combinations;
            }
            if (count == MAX_COMBINATIONS) {
                RefuseDefinition(Concat("the OpDef has over ", MAX_COMBINATIONS,
                                        " combinations of dtypes and formats; shorten its lists"));
            }
            combinations.push_back(std::move(combination));
        }
    }

    static void ReadPorts(const ops::OpDef &opDef, Definition &definition)
    {
        Ports ports;
        AddPorts(ports, opDef.inputs_, {});
        const size_t inputCount = ports.size();
        AddPorts(ports, opDef.outputs_, {});
        const std::vector<Combination> combinations = Combinations(opDef, {});
        for (size_t i = 0; i < ports.size(); ++i) {
            const ops::OpParamDef &port = ports[i];
            const Arity arity = port.option_ == ops::OPTIONAL  ? Arity::ONE_OR_NONE
                                : port.option_ == ops::DYNAMIC ? Arity::LIST
                                                               : Arity::ONE;
            Port described{port.name_, arity, {}};
            for (const Combination &combination : combinations) {
                described.dtypes.push_back(static_cast<ge::DataType>(combination.dtypes[i]));
            }
            (i < inputCount ? definition.signature.inputs : definition.signature.outputs).push_back(described);
            if (i < inputCount && !port.hostForm_.empty()) {
                definition.functions.readInputs.insert(i);
                definition.aclnnHostInputs[port.name_] = port.hostForm_;
            }
            if (i < inputCount) {
                definition.aclnnVersion = std::max(definition.aclnnVersion, port.version_);
            }
            if (i >= inputCount && port.hasComputedShape_) {
                definition.functions.computedShapes.insert(i - inputCount);
            }
            if (i >= inputCount && Follows(port, ops::FollowType::SHAPE) && Followed(ports, port) < inputCount) {
                definition.followedShapes[i - inputCount] = Followed(ports, port);
            }
        }
    }

    static void Read(const ops::OpDef &opDef, Definition &definition)
    {
        ReadPorts(opDef, definition);
        for (const ops::OpAttrDef &attribute : opDef.attributes_) {
            definition.signature.attributes.push_back(attribute.attribute_);
            definition.aclnnVersion = std::max(definition.aclnnVersion, attribute.version_);
        }
        HostFunctions &functions = definition.functions;
        if (functions.tiling != nullptr && functions.tilingParse == nullptr && opDef.aiCore_.tiling_ == nullptr) {
            definition.graphRefusals.push_back(
                "GE ignores a Tiling() that comes without TilingParse(); add that, or use the OpDef's "
                "AICore().SetTiling()");
        }
        const auto prefer = [](auto &slot, auto function) { slot = function == nullptr ? slot : function; };
        prefer(functions.tiling, opDef.aiCore_.tiling_);
        prefer(functions.inferShape, opDef.functions_.inferShape);
        prefer(functions.inferShapeRange, opDef.functions_.inferShapeRange);
        prefer(functions.inferDataType, opDef.functions_.inferDataType);
        for (const auto &[unit, config] : opDef.aiCore_.configs_) {
            // Huawei's operators keep their register-based kernel in such a file, which is never built here.
            const bool hasRegisterKernel = unit == "ascend950" && config.kernelFile_.find("_apt") != std::string::npos;
            if (!hasRegisterKernel && std::any_of(std::begin(CHIPS), std::end(CHIPS),
                                                  [&name = unit](const Chip &chip) { return chip.unit == name; })) {
                std::vector<Combination> &kept = definition.combinationsByUnit[unit];
                const std::vector<Combination> all = Combinations(opDef, config);
                std::copy_if(all.begin(), all.end(), std::back_inserter(kept), IsModelled);
            }
        }
    }
};

void ReadOpDef(const ops::OpDef &opDef, Definition &definition)
{
    Access::Read(opDef, definition);
}
}  // namespace op_sim

#include "ge/attributes.h"

#include <sstream>

#include "model/text.h"
#include "op_sim/dtype.h"

namespace op_sim {
struct AttributeAccess {
    static Attributes &Of(ge::Operator &op) { return op.attributes_; }
    static const Attributes &Of(const ge::Operator &op) { return op.attributes_; }
    static AttributeList &Of(gert::RuntimeAttrs &attributes) { return attributes.values_; }
    static const AttributeList &Of(const gert::RuntimeAttrs &attributes) { return attributes.values_; }
};

const char *TypeName(const Attribute &attribute)
{
    constexpr const char *names[] = {"bool", "int", "float", "string"};
    return names[attribute.index()];
}

ge::Operator ParseAttributeText(const std::string &text, const std::vector<AttributeDef> &declared)
{
    ge::Operator parsed;
    std::istringstream records(text);
    for (std::string record; std::getline(records, record, '\x1e');) {
        for (const AttributeDef &attribute : declared) {
            if (record.rfind(attribute.name + "=", 0) != 0) {
                continue;
            }
            const std::string spelt = record.substr(attribute.name.size() + 1);
            Attribute &value = AttributeAccess::Of(parsed)[attribute.name] = attribute.value;
            const auto read = [&](auto &typed) {
                using T = std::decay_t<decltype(typed)>;
                if constexpr (std::is_same_v<T, std::string>) {
                    typed = spelt;
                } else {
                    // A float comes as its bits, which no locale or rounding can change.
                    const int64_t number = std::stoll(spelt);
                    typed = std::is_same_v<T, float> ? static_cast<T>(BitCast<float>(static_cast<uint32_t>(number)))
                                                     : static_cast<T>(number);
                }
            };
            std::visit(read, value);
        }
    }
    return parsed;
}

gert::RuntimeAttrs ResolveAttributes(const ge::Operator &parsed, const std::vector<AttributeDef> &declared)
{
    gert::RuntimeAttrs attributes;
    const Attributes &given = AttributeAccess::Of(parsed);
    for (const AttributeDef &attribute : declared) {
        const auto found = given.find(attribute.name);
        if (found == given.end() && attribute.required) {
            throw std::invalid_argument(Concat("the required attribute '", attribute.name,
                                               "' is not set; give it on the node, and pass it on in the plugin"));
        }
        if (found != given.end() && found->second.index() != attribute.value.index()) {
            throw std::invalid_argument(Concat("the plugin sets attribute '", attribute.name, "' as ",
                                               TypeName(found->second), ", but it is declared as ",
                                               TypeName(attribute.value)));
        }
        AttributeAccess::Of(attributes)
            .emplace_back(attribute.name, found == given.end() ? attribute.value : found->second);
    }
    return attributes;
}

const AttributeList &Values(const gert::RuntimeAttrs &attributes)
{
    return AttributeAccess::Of(attributes);
}
}  // namespace op_sim

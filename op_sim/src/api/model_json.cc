#include "api/model_json.h"

#include "isa/table.h"
#include "machine/fault.h"
#include "model/high_level.h"

namespace op_sim {
Json DescribeModel()
{
    const auto instruction = [](const Row &row) {
        const auto dtypes = [&](const Architecture *arch) {
            return Json::Array(VariantsOf(arch->id, static_cast<Op>(&row - words::ROWS)),
                               [](const Variant &variant) { return Describe(variant.source, variant.dst); });
        };
        return Json::Object()
            .Add("name", row.name)
            .Add("cost", row.cost.name)
            .Add("accuracy", row.accuracy.name)
            .Add("dtypes", Json::Array(ARCHITECTURES, dtypes));
    };
    const auto highLevel = [](const HighRow &row) {
        const auto dtypes = [&](const Architecture *arch) {
            std::vector<std::string> names;
            for (const Supported &each : row.support) {
                if (each.arch == arch->id) {
                    names.push_back(Describe(each.source, each.dst));
                }
            }
            return Json::Array(names);
        };
        return Json::Object()
            .Add("name", row.name)
            .Add("steps", row.steps)
            .Add("accuracy", row.accuracy.name)
            .Add("in_place", row.overlap == Overlap::APART      ? "no"
                             : row.overlap == Overlap::IN_PLACE ? "yes"
                                                                : "16-bit dtypes")
            .Add("dtypes", Json::Array(ARCHITECTURES, dtypes));
    };
#define OP_SIM_CODE(NAME, text) text,
    const std::vector<const char *> codes{OP_SIM_CODES(OP_SIM_CODE)};
    return Json::Object()
        .Add("architectures", Json::Array(ARCHITECTURES, [](const Architecture *arch) { return arch->name; }))
        .Add("codes", Json::Array(codes))
        .Add("high_level", Json::Array(words::HIGH_ROWS, highLevel))
        .Add("instructions", Json::Array(words::ROWS, instruction));
}
}  // namespace op_sim

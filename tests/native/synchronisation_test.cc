// Every synchronisation in the real kernel is needed, and the checker notices when one is taken out.
//
// The host runs calls in program order, so hiding a line's barrier or wait from the checker is the same as deleting it.
#include <doctest/doctest.h>

#include <set>

#include "check/checker.h"
#include "operator_node.h"

using namespace op_sim;

namespace {
class Omitting : public Checker {
public:
    Omitting(const Launch &launch, bool autoSync, std::string line)
        : Checker(launch, autoSync), omitted_(std::move(line))
    {
    }

    std::set<std::string> lines;

protected:
    std::unique_ptr<Monitor> Watch(const Core &core) override
    {
        return std::make_unique<Filter>(*this, Checker::Watch(core));
    }

private:
    struct Filter : Monitor {
        Filter(Omitting &owner, std::unique_ptr<Monitor> checked) : checker(owner), inner(std::move(checked)) {}

        void OnInstruction(const Instruction &instruction) override { inner->OnInstruction(instruction); }
        void OnAllocate(int32_t buffer) override { inner->OnAllocate(buffer); }
        void OnSetFlag(Event event, int32_t id) override { inner->OnSetFlag(event, id); }
        void OnWarning(const Fault &fault) override { inner->OnWarning(fault); }

        void OnWaitFlag(Event event, int32_t id, Site site) override
        {
            if (checker.Keeps(site)) {
                inner->OnWaitFlag(event, id, site);
            }
        }

        void OnBarrier(Pipe pipe, Site site) override
        {
            if (pipe == Pipe::ALL || checker.Keeps(site)) {  // TPipe's destructor is not the kernel's line
                inner->OnBarrier(pipe, site);
            }
        }

        Omitting &checker;
        std::unique_ptr<Monitor> inner;
    };

    bool Keeps(Site site) { return *lines.insert(Describe(site)).first != omitted_; }

    const std::string omitted_;
};

// A node on one core's worth of a chip, so that few elements make many tiles.
struct Case {
    Case(const char *soc, Dtype dtype, const Shape &x, const Shape &y) : chip(*FindChip(soc)), node(dtype, x, y)
    {
        chip.vectorCores = 1;
        launch = node.LaunchOn(chip);
        for (Argument &argument : launch.arguments) {
            argument.data = memory.emplace_back(argument.bytes, uint8_t{1}).data();
        }
        launch.hasData = true;
    }

    Chip chip;
    Node node;
    Launch launch;
    std::deque<std::vector<uint8_t>> memory;
};

std::deque<Case> Cases()
{
    std::deque<Case> cases;
    cases.emplace_back("910B4", Dtype::FLOAT32, Shape{40000}, Shape{40000});
    cases.emplace_back("310P3", Dtype::FLOAT32, Shape{100}, Shape{100});
    cases.emplace_back("910B4", Dtype::INT64, Shape{3000}, Shape{3000});
    cases.emplace_back("910B4", Dtype::BFLOAT16, Shape{9000}, Shape{9000});
    cases.emplace_back("910B4", Dtype::UINT8, Shape{17000}, Shape{});
    cases.emplace_back("910B4", Dtype::UINT8, Shape{700, 7}, Shape{700, 1});
    cases.emplace_back("910B4", Dtype::FLOAT32, Shape{3, 130, 77}, Shape{3, 1, 77});
    cases.emplace_back("910B4", Dtype::FLOAT16, Shape{9, 12, 16, 16}, Shape{9, 1, 1, 16});
    cases.emplace_back("910B4", Dtype::UINT8, Shape{30000}, Shape{30000});
    cases.emplace_back("910B4", Dtype::FLOAT16, Shape{3, 30, 293}, Shape{3, 1, 293});  // each chunk has its own table
    return cases;
}

std::set<std::string> LinesMissed(bool autoSync, std::set<std::string> &all)
{
    std::set<std::string> reported;
    for (Case &each : Cases()) {
        Omitting intact(each.launch, autoSync, "");
        REQUIRE(intact.Run());
        REQUIRE_MESSAGE(intact.Results().empty(), Describe(intact.Results().front()));
        const std::vector<uint8_t> output = each.memory[2];
        for (const std::string &line : intact.lines) {
            all.insert(line);
            if (reported.count(line) == 0) {
                Omitting broken(each.launch, autoSync, line);
                REQUIRE(broken.Run());
                CHECK(each.memory[2] == output);
                if (!broken.Results().empty()) {
                    reported.insert(line);
                }
            }
        }
    }
    std::set<std::string> missed;
    std::set_difference(all.begin(), all.end(), reported.begin(), reported.end(), std::inserter(missed, missed.end()));
    return missed;
}
}  // namespace

TEST_CASE("without the compiler's help, taking out any one synchronisation is reported")
{
    std::set<std::string> all;
    for (const std::string &line : LinesMissed(false, all)) {
        FAIL_CHECK("nothing is reported without ", line);
    }
    MESSAGE(all.size(), " lines synchronise");
    CHECK(all.size() > 25);
}

TEST_CASE("with it, that holds for what the compiler does not add: the queues' four waits and the store barrier")
{
    std::set<std::string> all;
    const std::set<std::string> missed = LinesMissed(true, all);
    CHECK(all.size() - missed.size() == 5);
    for (const std::string &line : missed) {
        CHECK_MESSAGE(line.find("add_custom_kernel.h") == std::string::npos, line);
        CHECK_MESSAGE(line.find("add_custom_operand.h") == std::string::npos, line);
    }
}

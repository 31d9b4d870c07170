#include "launch/run.h"

#include <atomic>

#include "machine/scheduler.h"

namespace op_sim {
namespace {
// Up to this much output, waking another thread costs more than it saves.
constexpr uint64_t TASK_BYTES = 256 * 1024;

// Cores run in groups, one group to a task. False if the kernel turns out to depend on their order.
bool RunSideBySide(const Launch &launch, size_t tasks, const ParallelFor &parallelFor)
{
    FillInitialValues(launch);
    std::atomic<bool> needsTurns{false};
    std::vector<std::exception_ptr> failures(tasks);  // none may reach the thread pool
    parallelFor(tasks, [&](size_t task) {
        try {
            const size_t end = launch.Cores() * (task + 1) / tasks;
            for (size_t core = launch.Cores() * task / tasks; core < end && !needsTurns; ++core) {
                RunCore(launch, launch.CoreAt(static_cast<uint32_t>(core)));
            }
        } catch (const NeedsTurns &) {
            needsTurns = true;
        } catch (...) {
            failures[task] = std::current_exception();
        }
    });
    for (const std::exception_ptr &failure : failures) {
        if (failure && !needsTurns) {
            std::rethrow_exception(failure);
        }
    }
    return !needsTurns;
}

Outcome RunFastAsItIs(const Launch &launch, const ParallelFor &parallelFor)
{
    const size_t tasks = parallelFor ? TaskCount(launch) : 1;
    try {
        if (tasks == 1 || !RunSideBySide(launch, tasks, parallelFor)) {
            RunInTurn(launch);
        }
    } catch (const Fault &fault) {
        return {{Finding{fault, std::nullopt}}, false};
    }
    return {};
}

Outcome RunCheckedAsItIs(const Launch &launch, bool autoSync)
{
    Checker checker(launch, autoSync);
    const bool finished = checker.Run();
    Outcome outcome{checker.Results(), finished, checker.Approximations()};
    for (size_t argument = 0; argument < launch.arguments.size(); ++argument) {
        outcome.stores.push_back(checker.Memory().Stores(argument));
    }
    return outcome;
}
}  // namespace

size_t TaskCount(const Launch &launch)
{
    return std::clamp<uint64_t>((OutputBytes(launch) + TASK_BYTES - 1) / TASK_BYTES, 1, launch.blockDim);
}

Outcome RunFast(const Launch &launch, const ParallelFor &parallelFor)
{
    return OnItsCores(launch, [&](const Launch &settled) { return RunFastAsItIs(settled, parallelFor); });
}

Outcome RunChecked(const Launch &launch, bool autoSync)
{
    return OnItsCores(launch, [&](const Launch &settled) { return RunCheckedAsItIs(settled, autoSync); });
}
}  // namespace op_sim

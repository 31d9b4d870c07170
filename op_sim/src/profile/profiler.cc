#include "profile/profiler.h"

#include <algorithm>
#include <set>

#include "profile/costs.h"

namespace op_sim {
namespace {
struct Counter : Monitor {
    explicit Counter(Profile &totals) : profile(totals) {}

    void OnInstruction(const Instruction &instruction) override
    {
        const uint64_t bytes = GmBytes(instruction);
        const bool store = instruction.hasDst && instruction.dst.space == Space::GM;
        ++profile.instructions[static_cast<size_t>(instruction.pipe)];
        profile.bankConflicts += HasBankConflict(instruction) ? 1 : 0;
        (store ? profile.writtenBytes : profile.readBytes) += bytes;
        if (instruction.pipe == Pipe::MTE2 || instruction.pipe == Pipe::MTE3) {
            profile.smallestCopy = profile.smallestCopy == 0 ? bytes : std::min(profile.smallestCopy, bytes);
            profile.largestCopy = std::max(profile.largestCopy, bytes);
        }
        if (bytes != 0 && !instruction.bypassL2) {
            cached.insert(store ? instruction.dst.object : instruction.sources[0].object);
        }
    }

    Profile &profile;
    std::set<int32_t> cached;  // the arguments that pass through L2
};

struct Timing : Monitor {
    Timing(const MemoryShare &memory, size_t maxEvents) : timer(memory, maxEvents) {}

    void OnInstruction(const Instruction &instruction) override { timer.OnInstruction(instruction); }
    void OnSetFlag(Event event, int32_t id, Site) override { timer.OnSetFlag(event, id); }
    void OnWaitFlag(Event event, int32_t id, Site) override { timer.OnWaitFlag(event, id); }
    void OnBarrier(Pipe pipe, Site) override { timer.OnBarrier(pipe); }

    CoreTimer timer;
};

// Inputs are taken to start outside L2. Stores stay in it, unless all that passes through it is more than it holds.
ModelledTime ModelTime(const Launch &launch, uint32_t blocks, uint64_t cachedBytes, size_t maxEvents)
{
    const Chip &chip = *launch.chip;
    const uint32_t active = std::min(blocks, chip.vectorCores);
    const double cyclesPerUs = chip.megahertz;
    ModelledTime time{0, blocks == 0 ? 0 : costs::LAUNCH_US + costs::LAUNCH_US_PER_CORE * active, 0, {}, {}};
    const MemoryShare memory{costs::GM_BYTES_PER_US / cyclesPerUs / std::max(active, 1U),
                             cachedBytes <= uint64_t{chip.l2Mib} << 20};
    double longest = 0;
    for (uint32_t core = 0; core < active; ++core) {
        Timing timing(memory, maxEvents);
        for (uint32_t block = core; block < blocks; block += active) {
            RunCore(launch, block, &timing);
            timing.timer.OnBarrier(Pipe::ALL);
        }
        if (timing.timer.End() > longest) {
            longest = timing.timer.End();
            time.slowestCore = core;
            std::transform(timing.timer.busy.begin(), timing.timer.busy.end(), time.busyUs.begin(),
                           [&](double cycles) { return cycles / cyclesPerUs; });
        }
        time.timelines.push_back({std::move(timing.timer.events), timing.timer.truncated});
    }
    time.totalUs = time.launchUs + longest / cyclesPerUs;
    return time;
}
}  // namespace

Profile ProfileLaunch(const Launch &launch, size_t maxEvents)
{
    Profile profile;
    profile.cores = OutputBytes(launch) == 0 ? 0 : launch.blockDim;
    Counter counter(profile);
    std::vector<uint64_t> loads(launch.chip->vectorCores);
    for (uint32_t block = 0; block < profile.cores; ++block) {
        const uint64_t before = profile.readBytes + profile.writtenBytes;
        profile.ubBytes = std::max(profile.ubBytes, RunCore(launch, block, &counter));
        loads[block % loads.size()] += profile.readBytes + profile.writtenBytes - before;
    }
    if (const uint64_t total = profile.readBytes + profile.writtenBytes; total != 0) {
        profile.imbalance = static_cast<double>(*std::max_element(loads.begin(), loads.end()) * loads.size()) /
                            static_cast<double>(total);
    }
    uint64_t cachedBytes = 0;
    for (size_t i = 0; i < launch.arguments.size() && profile.cores != 0; ++i) {
        const Argument &argument = launch.arguments[i];
        profile.minBytes += argument.role == Role::WORKSPACE ? 0 : argument.bytes;
        cachedBytes += counter.cached.count(static_cast<int32_t>(i)) * argument.bytes;
    }
    if (costs::IsMeasured(*launch.chip)) {
        profile.time = ModelTime(launch, profile.cores, cachedBytes, maxEvents);
    }
    return profile;
}
}  // namespace op_sim

// Follows each core's records, as the checker does, while the launch runs.
#include "replay/recorder.h"

#include "machine/core.h"
#include "model/guard.h"
#include "replay/ub.h"
#include "simd/streaming.h"

namespace op_sim::replay {
namespace {
// A kernel that looks at more than this is steered by its data, which will not come again.
constexpr uint64_t MAX_PREMISE_BYTES = 65536;  // in a row
constexpr size_t MAX_PREMISES = 4096;          // of an argument
// The estimates are rough, and leave out that a replay stays in the host's L1 cache.
constexpr uint64_t MAX_COST_RATIO = 2;

// Of a call in a plain run, on the scale of LOOP_COST.
uint64_t PlainCost(const Instruction &instruction)
{
    constexpr uint64_t checks = 4096;
    constexpr uint64_t shuffledElement = 32;
    uint64_t cost = checks;
    for (const Flow &flow : instruction) {
        const bool shuffles = flow.dependence == Dependence::SHUFFLED;
        cost += LOOP_COST + (shuffles ? flow.dst.count * shuffledElement : flow.dst.Bytes());
    }
    return cost;
}

// What all cores add to.
struct Progress {
    explicit Progress(const Launch &launch) : values(*recording), seen(launch.arguments.size()) {}

    std::unique_ptr<Recording> recording = std::make_unique<Recording>();
    Values values;
    std::vector<IntervalMap<bool>> seen;  // for each argument, the bytes that the kernel has looked at
    std::vector<uint8_t> constants = std::vector<uint8_t>(MAX_UB_BYTES);  // at their addresses in UB
    uint64_t plainCost = 0;
    bool failed = false;
};

class Recorder : public Monitor {
public:
    Recorder(const Launch &launch, Progress &progress)
        : launch_(launch),
          progress_(progress),
          values_(progress.values),
          ub_(progress.values, progress.constants.data())
    {
    }

    // Nothing is thrown through the kernel, whose destructors may make calls too.
    void OnInstruction(const Instruction &instruction) override
    {
        try {
            if (!progress_.failed) {
                Follow(instruction);
            }
        } catch (const Unrecordable &) {
            progress_.failed = true;
        }
    }
    void OnExpose(int32_t) override { progress_.failed = true; }
    void OnWarning(const Fault &) override { progress_.failed = true; }

private:
    void Follow(const Instruction &instruction)
    {
        Require(instruction.atomic == Atomic::NONE);
        if (instruction.effect.loop != nullptr) {
            FollowArithmetic(instruction, ub_);
        } else if (instruction.flowCount != 0) {
            Require(instruction.effect.moves);
            Move(instruction);
        }
        // A replay may do more than the kernel, which can reuse what it has pieced together in UB.
        progress_.plainCost += PlainCost(instruction);
        Require(values_.Cost() <= MAX_COST_RATIO * progress_.plainCost);
    }

    uint64_t HeldBytes(const Range &gm) const
    {
        const uint64_t bytes = launch_.arguments[static_cast<size_t>(gm.object)].bytes;
        return std::min(bytes, gm.End()) - std::min(bytes, gm.address);
    }

    // The kernel's further calls may depend on these bytes.
    void LookAt(const Range &range)
    {
        const auto note = [&](size_t argument, uint64_t begin, uint64_t bytes) {
            Require(launch_.arguments[argument].role == Role::INPUT);
            progress_.seen[argument].Update(begin, begin + bytes, [](bool &seen) { seen = true; });
            Require(progress_.seen[argument].Size() <= MAX_PREMISES);
        };
        if (range.space == Space::GM) {
            return note(static_cast<size_t>(range.object), range.address, HeldBytes(range));
        }
        Require(range.space == Space::UB);
        for (const auto &[value, bytes] : ub_.Find(range.address, range.Bytes())) {
            if (value.node) {
                Require(value.node->place.area >= FIRST_ARGUMENT);
                note(value.node->place.area - FIRST_ARGUMENT, static_cast<uint64_t>(value.offset), bytes);
            }
        }
    }

    void Move(const Instruction &instruction)
    {
        const auto lookAt = [&](const Range &range) { LookAt(range); };
        // A shuffle reads all of its elements before it writes any.
        std::vector<std::function<void()>> writes;
        uint64_t loaded = 0;  // where the last burst starts
        for (const Flow &flow : instruction) {
            if (flow.dst.space == Space::SCALAR || flow.dst.space == Space::REGISTER) {
                std::for_each_n(flow.sources, flow.sourceCount, lookAt);
            } else if (flow.dependence == Dependence::SHUFFLED) {
                std::for_each(flow.sources + 1, flow.sources + flow.sourceCount, lookAt);
                writes.push_back(FollowShuffle(flow, ub_));
            } else if (flow.sourceCount == 0) {
                Fill(instruction.effect, flow.dst, loaded);
            } else if (flow.dst.space == Space::UB) {
                Load(flow.dst, flow.sources[0]);
                loaded = flow.dst.address;
            } else {
                Store(flow.dst, ub_.Read(ub_.Find(flow.sources[0].address, HeldBytes(flow.dst))));
            }
        }
        for (const auto &write : writes) {
            write();
        }
    }

    void Load(const Range &ub, const Range &gm)
    {
        const auto argument = static_cast<size_t>(gm.object);
        const uint64_t held = HeldBytes(gm);
        Require(launch_.arguments[argument].role == Role::INPUT && held != 0);
        ub_.Write(ub.address, {values_.Argument(argument) + gm.address, held});
        // What lies past the tensor reads as zeros.
        std::fill_n(ub_.Constants(ub.address + held), gm.Bytes() - held, 0);
        ub_.Write(ub.address + held, {{}, gm.Bytes() - held});
    }

    // A load from anything but an input ends the recording, so nothing reads the workspace.
    void Store(const Range &gm, const Pieces &pieces)
    {
        const auto index = static_cast<size_t>(gm.object);
        const Argument &argument = launch_.arguments[index];
        uint64_t address = gm.address;
        for (size_t i = 0; i < pieces.size() && argument.role == Role::OUTPUT; address += pieces[i++].bytes) {
            values_.Store(index, address, pieces[i], HAS_STREAMING_STORES && argument.bytes >= launch_.streamFromBytes);
        }
    }

    void Fill(const Effect &effect, const Range &dst, uint64_t loaded)
    {
        const auto *element = reinterpret_cast<const uint8_t *>(&effect.scalar);
        Require(effect.scalarBytes != 0);
        if (dst.space == Space::GM) {
            Require(HeldBytes(dst) == effect.scalarBytes);
            return Store(dst, {{values_.Constant(element, effect.scalarBytes), effect.scalarBytes}});
        }
        if (effect.repeatsFirst) {
            const Value pattern = ub_.InMemory(loaded, effect.scalarBytes);
            return ub_.Write(dst.address, {values_.Repeated(pattern, effect.scalarBytes, dst.Bytes()), dst.Bytes()});
        }
        for (uint64_t i = 0; i < dst.Bytes(); ++i) {
            *ub_.Constants(dst.address + i) = element[i % effect.scalarBytes];
        }
        ub_.Write(dst.address, {{}, dst.Bytes()});
    }

    const Launch &launch_;
    Progress &progress_;
    Values &values_;
    Ub ub_;
};
}  // namespace

std::unique_ptr<const Recording> Record(const Launch &launch)
{
    const std::vector<Argument> &arguments = launch.arguments;
    Progress progress(launch);
    Recording &recording = *progress.recording;
    try {
        Require(arguments.size() <= MAX_ARGUMENTS && launch.mix.cube == 0 && launch.skew == Skew::NONE);
        for (size_t i = 0; i < arguments.size(); ++i) {
            Require(arguments[i].role == Role::INPUT || !arguments[i].StartsWithValues());
            // A guarded kernel may read a small input through its pointer, unseen.
            if (g_guard != nullptr && arguments[i].role == Role::INPUT &&
                arguments[i].bytes <= SmallInputs::MAX_BYTES) {
                progress.seen[i].Update(0, arguments[i].bytes, [](bool &seen) { seen = true; });
            }
        }
        for (uint32_t turn = 0; turn < launch.Cores(); ++turn) {
            RunCore(launch, launch.CoreAt(turn),
                    [&](const Core &) { return std::make_unique<Recorder>(launch, progress); });
            Require(!progress.failed);
            progress.values.EndCore();
        }
        for (size_t i = 0; i < arguments.size(); ++i) {
            progress.seen[i].ForEach(0, arguments[i].bytes, [&](uint64_t begin, uint64_t end, bool) {
                Require(end - begin <= MAX_PREMISE_BYTES);
                recording.premises.push_back({i, begin, {arguments[i].data + begin, arguments[i].data + end}});
            });
        }
    } catch (const Unrecordable &) {
        return nullptr;
    } catch (const NeedsTurns &) {
        return nullptr;
    } catch (const Fault &) {
        return nullptr;
    }
    return std::move(progress.recording);
}
}  // namespace op_sim::replay

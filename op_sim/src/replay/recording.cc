#include "replay/recording.h"

#include <algorithm>

#include "model/round_up.h"
#include "simd/streaming.h"

namespace op_sim::replay {
namespace {
class Player {
public:
    Player(const Recording &recording, const Launch &launch)
    {
        if (const uint64_t bytes = recording.slotBytes + recording.scratchBytes) {
            struct alignas(CACHE_LINE_BYTES) Line {
                uint8_t bytes[CACHE_LINE_BYTES];
            };
            thread_local std::vector<Line> lines;
            lines.resize(std::max(lines.size(), bytes / CACHE_LINE_BYTES + 1));
            areas_[SLOTS] = reinterpret_cast<uint8_t *>(lines.data());
            areas_[SCRATCH] = areas_[SLOTS] + recording.slotBytes;
        }
        areas_[CONSTANTS] = reinterpret_cast<uint8_t *>(const_cast<char *>(recording.constants.data()));
        for (size_t i = 0; i < launch.arguments.size(); ++i) {
            areas_[FIRST_ARGUMENT + i] = launch.arguments[i].data;
        }
    }

    void Play(const Sweep &sweep)
    {
        const uint64_t share = RoundUp(sweep.blockBytes / sweep.steps.size(), UNIT_BYTES);
        for (row_ = 0; row_ < static_cast<int64_t>(sweep.rows); ++row_) {
            for (const Step &fill : sweep.fills) {
                if (row_ == 0 || fill.operands[1].pitch != 0) {
                    Run(fill, At(fill.operands[0], 0), 0, std::min(sweep.bytes, sweep.blockBytes));
                }
            }
            // Only whole lines stream well.
            const auto result = reinterpret_cast<uintptr_t>(At(sweep.steps.back().operands[0], 0));
            const uint64_t streamed = sweep.streams && result % CACHE_LINE_BYTES == 0 ? Stream(sweep) : 0;
            for (uint64_t done = streamed; done < sweep.bytes; done += sweep.blockBytes) {
                const uint64_t bytes = std::min(sweep.blockBytes, sweep.bytes - done);
                // Memory would rest while steps work on slots, so each asks for a share of the walks' later bytes.
                uint64_t fetched = 0;
                for (const Step &step : sweep.steps) {
                    if (sweep.steps.size() > 1 && fetched < bytes) {
                        for (const Operand &walk : sweep.walks) {
                            Fetch(walk, done + fetched, share);
                        }
                        fetched += share;
                    }
                    Run(step, At(step.operands[0], done), done, bytes);
                }
            }
        }
        if (sweep.streams) {
            FinishStreaming();
        }
    }

private:
    uint8_t *At(const Operand &operand, uint64_t done) const
    {
        return areas_[operand.area] + operand.offset + row_ * operand.pitch + done / UNIT_BYTES * operand.pace;
    }

    void Run(const Step &step, uint8_t *dst, uint64_t done, uint64_t bytes) const
    {
        step.loop(dst, At(step.operands[1], done), At(step.operands[2], done), step.scalar,
                  bytes * step.elements / UNIT_BYTES);
    }

    void Fetch(const Operand &walk, uint64_t done, uint64_t bytes) const
    {
        Prefetch(At(walk, done), bytes * walk.pace / UNIT_BYTES);
    }

    // In blocks so small that loads and streaming stores stay in flight together. Returns the bytes done.
    uint64_t Stream(const Sweep &sweep) const
    {
        alignas(CACHE_LINE_BYTES) uint8_t block[MIN_BLOCK_BYTES];
        const Step &last = sweep.steps.back();
        const auto streamLines = Loops().streamLines;
        uint64_t done = 0;
        for (; done + sizeof(block) <= sweep.bytes; done += sizeof(block)) {
            for (const Operand &walk : sweep.walks) {
                Fetch(walk, done, sizeof(block));
            }
            for (const Step &step : sweep.steps) {
                Run(step, &step == &last ? block : At(step.operands[0], done), done, sizeof(block));
            }
            streamLines(At(last.operands[0], done), block, sizeof(block));
        }
        return done;
    }

    uint8_t *areas_[FIRST_ARGUMENT + MAX_ARGUMENTS];
    int64_t row_ = 0;
};
}  // namespace

bool Recording::Holds(const Launch &launch) const
{
    return std::all_of(premises.begin(), premises.end(), [&](const Premise &premise) {
        return std::memcmp(launch.arguments[premise.argument].data + premise.offset, premise.bytes.data(),
                           premise.bytes.size()) == 0;
    });
}

void Recording::Play(const Launch &launch, size_t first, size_t last) const
{
    Player player(*this, launch);
    for (size_t core = first; core < last; ++core) {
        for (const Sweep &sweep : cores[core]) {
            player.Play(sweep);
        }
    }
}
}  // namespace op_sim::replay

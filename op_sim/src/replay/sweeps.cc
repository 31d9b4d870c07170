#include "replay/sweeps.h"

#include <algorithm>
#include <map>

#include "simd/streaming.h"

namespace op_sim::replay {
namespace {
constexpr size_t MAX_WALKS = 64;  // more would push each other out of the L1 cache
constexpr uint64_t SLOT_BYTES = 2048;

// True if the sweeps differ only in where they work, and test(a's operand, b's) holds for each operand.
template <typename Test>
bool Match(Sweep &a, const Sweep &b, Test test)
{
    const auto sameOperand = [&](Operand &x, const Operand &y) {
        return x.area == y.area && x.pace == y.pace && (x.area == SLOTS ? x.offset == y.offset : test(x, y));
    };
    const auto sameStep = [&](Step &x, const Step &y) {
        return x.loop == y.loop && x.scalar == y.scalar && x.elements == y.elements &&
               std::equal(x.operands, std::end(x.operands), y.operands, sameOperand);
    };
    return a.streams == b.streams &&
           std::equal(a.fills.begin(), a.fills.end(), b.fills.begin(), b.fills.end(), sameStep) &&
           std::equal(a.steps.begin(), a.steps.end(), b.steps.begin(), b.steps.end(), sameStep);
}

bool Lengthen(Sweep &row, const Sweep &next)
{
    const bool inPhase = std::all_of(row.fills.begin(), row.fills.end(), [&](const Step &fill) {
        return row.bytes * fill.elements / UNIT_BYTES % fill.scalar == 0;
    });
    // One block could span both parts, of which the second may read what the first writes.
    const Operand *result = row.steps.back().operands;
    const auto follows = [&](const Operand &a, const Operand &b) {
        return b.offset - a.offset == static_cast<int64_t>(row.bytes * a.pace / UNIT_BYTES) &&
               (&a == result || a.area != SCRATCH || result->area != SCRATCH);
    };
    if (!inPhase || !Match(row, next, follows)) {
        return false;
    }
    row.bytes += next.bytes;
    return true;
}

bool AddRow(Sweep &rows, const Sweep &next)
{
    const auto follows = [&](Operand &a, const Operand &b) {
        a.pitch = rows.rows == 1 ? b.offset - a.offset : a.pitch;
        return b.offset == a.offset + static_cast<int64_t>(rows.rows) * a.pitch;
    };
    if (rows.bytes != next.bytes || !Match(rows, next, follows)) {
        return false;
    }
    ++rows.rows;
    return true;
}

// Gives each value a slot that is free from its first step to its last, and returns how many there are.
int64_t PlaceSlots(Sweep &sweep, int64_t slotBytes)
{
    std::map<int64_t, const Step *> lastUses;
    for (const Step &step : sweep.steps) {
        for (const Operand &operand : step.operands) {
            if (operand.area == SLOTS) {
                lastUses[operand.offset] = &step;
            }
        }
    }
    std::map<int64_t, int64_t> slots;
    std::vector<int64_t> idle;
    int64_t count = 0;
    for (Step &fill : sweep.fills) {
        int64_t &value = fill.operands[0].offset;
        lastUses.erase(value);
        value = slots[value] = count++ * slotBytes;
    }
    for (Step &step : sweep.steps) {
        const Operand &dst = step.operands[0];
        if (dst.area == SLOTS && slots.count(dst.offset) == 0) {
            if (idle.empty()) {
                idle.push_back(count++ * slotBytes);
            }
            slots[dst.offset] = idle.back();
            idle.pop_back();
        }
        for (Operand &operand : step.operands) {
            if (operand.area == SLOTS) {
                const auto last = lastUses.find(operand.offset);
                operand.offset = slots.at(operand.offset);
                if (last != lastUses.end() && last->second == &step) {
                    idle.push_back(operand.offset);
                    lastUses.erase(last);
                }
                operand.pace = 0;
            }
        }
    }
    return count;
}

void FindWalks(Sweep &sweep)
{
    for (const Step &step : sweep.steps) {
        for (const Operand &operand : step.operands) {
            const auto same = [&](const Operand &walk) {
                return walk.area == operand.area && walk.offset == operand.offset;
            };
            const bool moves = operand.pace != 0 && (sweep.rows == 1 || operand.pitch != 0);
            const bool streamed = sweep.streams && &operand == step.operands;
            if (operand.area >= FIRST_ARGUMENT && moves && !streamed && sweep.walks.size() < MAX_WALKS &&
                std::none_of(sweep.walks.begin(), sweep.walks.end(), same)) {
                sweep.walks.push_back(operand);
            }
        }
    }
}
}  // namespace

void Sweeps::Add(Sweep sweep)
{
    if (!row_ || !Lengthen(*row_, sweep)) {
        EndRow();
        row_ = std::move(sweep);
    }
}

void Sweeps::EndRow()
{
    if (row_ && (!rows_ || !AddRow(*rows_, *row_))) {
        if (rows_) {
            Keep(std::move(*rows_));
        }
        rows_ = std::move(row_);
    }
    row_.reset();
}

void Sweeps::EndCore()
{
    EndRow();
    if (rows_) {
        Keep(std::move(*rows_));
    }
    rows_.reset();
    recording_.cores.push_back(std::move(kept_));
    kept_.clear();
}

void Sweeps::Keep(Sweep sweep)
{
    stepCount_ += sweep.fills.size() + sweep.steps.size();
    Require(stepCount_ <= MAX_STEPS);
    uint64_t pace = 0;  // of the widest slot
    for (const Step &step : sweep.steps) {
        for (const Operand &operand : step.operands) {
            pace = std::max<uint64_t>(pace, operand.area == SLOTS ? operand.pace : 0);
        }
    }
    sweep.blockBytes = sweep.bytes;
    if (pace != 0) {
        sweep.blockBytes = std::max(MIN_BLOCK_BYTES, SLOT_BYTES * UNIT_BYTES / std::max(pace, UNIT_BYTES));
        // The extra line keeps slots out of each other's cache sets.
        const uint64_t slotBytes = std::max(SLOT_BYTES, sweep.blockBytes / UNIT_BYTES * pace) + CACHE_LINE_BYTES;
        const auto slots = static_cast<uint64_t>(PlaceSlots(sweep, static_cast<int64_t>(slotBytes)));
        recording_.slotBytes = std::max(recording_.slotBytes, slots * slotBytes);
        Require(recording_.slotBytes <= MAX_AREA_BYTES);
    }
    FindWalks(sweep);
    kept_.push_back(std::move(sweep));
}
}  // namespace op_sim::replay

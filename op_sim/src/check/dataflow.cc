#include "check/dataflow.h"

#include "model/text.h"

namespace op_sim {
namespace {
bool AllZero(const uint8_t *bytes, uint64_t count)
{
    return bytes[0] == 0 && std::memcmp(bytes, bytes + 1, count - 1) == 0;
}
}  // namespace

Dataflow::Dataflow(const Launch &launch, Findings &findings)
    : launch_(launch), findings_(findings), gm_(launch.arguments.size()), gmReaders_(gm_.size())
{
}

void Dataflow::OnStart(const Core &core)
{
    core_ = &core;
    ub_.assign(core.chip.arch.ubBytes, UNWRITTEN);
    validBits_.clear();
}

// What a buffer held before is some earlier tile's.
void Dataflow::OnAllocate(int32_t buffer)
{
    const UbView view = core_->buffers.View(buffer);
    std::memset(&ub_[view.address], UNWRITTEN, view.end - view.address);
}

void Dataflow::ReportSharing(const Instruction &instruction, const char *verb, const Operand &operand, uint64_t begin,
                             uint64_t end, const GmAccess &other, const char *otherVerb)
{
    if (other.core != core_->index) {
        const Place place = core_->Locate(operand, begin, end);
        findings_.Add({code::CORE_RACE,
                       Concat(instruction.name, verb, Describe(place), ", which core ", other.core, otherVerb,
                              Describe(other.site), "; give each core bytes of its own"),
                       instruction.site, place, core_->index},
                      OtherSide{other.site, other.core});
    }
}

void Dataflow::ReadGm(const Instruction &instruction, const Operand &source, uint64_t begin, uint64_t bytes,
                      Mark *marks)
{
    const auto index = static_cast<size_t>(source.object);
    const Argument &argument = launch_.arguments[index];
    std::memset(marks, UNWRITTEN, bytes);
    if (argument.role == Role::INPUT && begin < argument.bytes) {
        std::memset(marks, VALID, std::min(bytes, argument.bytes - begin));
    }
    gm_[index].ForEach(begin, begin + bytes, [&](uint64_t from, uint64_t to, const GmAccess &writer) {
        std::memset(marks + (from - begin), writer.mark, to - from);
        ReportSharing(instruction, " reads ", source, from, to, writer, " writes at ");
    });
    if (argument.role != Role::INPUT) {
        gmReaders_[index].Update(begin, begin + bytes, [&](GmAccess &reader) {
            reader = reader.core < 0 ? GmAccess{core_->index, instruction.site} : reader;
        });
    }
}

Dataflow::Mark Dataflow::MarkOf(const Instruction &instruction, const Operand &source, uint64_t begin, uint64_t end)
{
    constexpr size_t maxOrigins = std::numeric_limits<Mark>::max() - FIRST_ORIGIN;
    size_t index = 0;
    while (index < origins_.size() && !(origins_[index].site == instruction.site) && index + 1 < maxOrigins) {
        ++index;
    }
    origins_.resize(std::max(origins_.size(), index + 1));
    origins_[index] = {instruction.name, instruction.site, core_->Locate(source, begin, end)};
    return static_cast<Mark>(FIRST_ORIGIN + index);
}

// Adds what one source brings to resultMarks_.
void Dataflow::Read(const Instruction &instruction, uint32_t index, const Run &run)
{
    const Operand &source = instruction.sources[index];
    const uint32_t width = source.elementBytes;
    const uint64_t bytes = run.count * width;
    const bool gathered = index == 0 && instruction.gatherOffsets != nullptr;
    const auto address = [&](uint64_t element) {
        return run.sources[index] + (gathered ? instruction.gatherOffsets[element] : element * width);
    };
    const Mark *marks = nullptr;
    if (source.space == Space::UB && !gathered) {
        marks = &ub_[address(0)];
    } else {
        sourceMarks_.resize(bytes);
        marks = sourceMarks_.data();
        for (uint64_t element = 0; element < run.count && gathered; ++element) {
            std::memcpy(&sourceMarks_[element * width], &ub_[address(element)], width);
        }
        if (!gathered) {
            ReadGm(instruction, source, address(0), bytes, sourceMarks_.data());
        }
    }
    if (AllZero(marks, bytes)) {
        return;
    }
    resultMarks_.resize(run.count, VALID);
    Mark fresh = VALID;
    for (uint64_t byte = 0; byte < bytes; ++byte) {
        if (marks[byte] == UNWRITTEN && fresh == VALID) {
            const auto length = static_cast<uint64_t>(
                std::find_if(marks + byte, marks + bytes, [](Mark mark) { return mark != UNWRITTEN; }) -
                (marks + byte));
            const uint64_t begin = address(byte / width) + byte % width;
            fresh = MarkOf(instruction, source, begin, begin + (gathered ? std::min<uint64_t>(length, width) : length));
        }
        Mark &result = resultMarks_[byte / width];
        result = result != VALID ? result : marks[byte] == UNWRITTEN ? fresh : marks[byte];
    }
}

// An element has a value if its bit of the mask has one, and so has the source that the bit chooses.
void Dataflow::ReadSelected(const Instruction &instruction, const Run &run)
{
    const Selection &selection = *instruction.selection;
    const uint64_t firstBit = selection.firstBits[&run - instruction.runs];
    const auto choice = [&](uint64_t element) { return selection.TakesFirst(firstBit + element) ? 0U : 1U; };
    std::vector<Mark> marks(run.count, VALID);
    for (uint64_t first = 0, last = 0; first < run.count; first = last) {
        const uint32_t source = choice(first);
        while (last < run.count && choice(last) == source) {
            ++last;
        }
        resultMarks_.clear();
        if (source < instruction.sourceCount) {
            const uint64_t offset = first * instruction.dst.elementBytes;
            Read(instruction, source, {last - first, 0, {run.sources[0] + offset, run.sources[1] + offset}});
        }
        std::copy(resultMarks_.begin(), resultMarks_.end(), &marks[first]);
    }
    Mark fresh = VALID;
    for (uint64_t element = 0; element < run.count; ++element) {
        const uint64_t bit = firstBit + element;
        const uint64_t address = selection.address + bit / 8;
        if (ub_[address] == UNWRITTEN) {
            fresh = fresh != VALID ? fresh : MarkOf(instruction, selection.operand, address, address + 1);
            marks[element] = fresh;
        } else if ((ValidBits(address) >> bit % 8 & 1) == 0) {
            marks[element] = ub_[address];
        }
    }
    resultMarks_ = std::move(marks);
}

// Compare works in whole repeats, so a byte of its result often holds bits of both a tail and the slack after it.
void Dataflow::WriteBits(const Run &run)
{
    validBits_.resize(ub_.size());
    resultMarks_.resize(run.count, VALID);
    std::memset(&ub_[run.dst], VALID, run.count / 8);
    std::memset(&validBits_[run.dst], 0xFF, run.count / 8);
    for (uint64_t element = 0; element < run.count; ++element) {
        if (resultMarks_[element] != VALID) {
            ub_[run.dst + element / 8] = resultMarks_[element];
            validBits_[run.dst + element / 8] &= static_cast<uint8_t>(~(1U << element % 8));
        }
    }
}

// The calls that combine or move masks keep each bit apart. Any other mixes them.
void Dataflow::WriteValidBits(const Instruction &instruction, const Run &run)
{
    const Op op = instruction.op;
    const bool bitwise = op == Op::AND || op == Op::OR || op == Op::NOT || op == Op::COPY;
    for (uint64_t byte = 0; byte < instruction.DstBytes(run); ++byte) {
        uint8_t valid = bitwise ? 0xFF : 0;
        for (uint32_t i = 0; i < instruction.sourceCount && bitwise; ++i) {
            valid &= ValidBits(run.sources[i] + byte);
        }
        validBits_[run.dst + byte] = valid;
    }
}

void Dataflow::ReportUse(const Instruction &instruction, Mark mark, const std::string &use)
{
    const Origin &origin = origins_[mark - FIRST_ORIGIN];
    findings_.Add(
        {code::UNINITIALISED_READ,
         Concat(origin.name, " reads ", Describe(origin.place), ", where nothing was written, and the result ", use,
                " at ", Describe(instruction.site), "; fill those bytes or leave them out"),
         origin.site, origin.place, core_->index},
        OtherSide{instruction.site, core_->index});
}

void Dataflow::WriteGm(const Instruction &instruction, uint64_t begin, uint64_t end, Mark mark)
{
    const auto index = static_cast<size_t>(instruction.dst.object);
    end = std::min(end, launch_.arguments[index].bytes);
    if (begin >= end) {
        return;
    }
    gm_[index].ForEach(begin, end, [&](uint64_t from, uint64_t to, const GmAccess &writer) {
        ReportSharing(instruction, " writes ", instruction.dst, from, to, writer, " writes at ");
    });
    gmReaders_[index].ForEach(begin, end, [&](uint64_t from, uint64_t to, const GmAccess &reader) {
        ReportSharing(instruction, " writes ", instruction.dst, from, to, reader, " reads at ");
    });
    gm_[index].Update(begin, end, [&](GmAccess &writer) { writer = {core_->index, instruction.site, mark}; });
    if (mark != VALID && launch_.arguments[index].role == Role::OUTPUT) {
        ReportUse(instruction, mark, "reaches " + Describe(core_->Locate(instruction.dst, begin, end)));
    }
}

void Dataflow::OnInstruction(const Instruction &instruction)
{
    const uint32_t width = instruction.dst.elementBytes;
    for (const Run *run = instruction.runs; run != instruction.runs + instruction.runCount; ++run) {
        resultMarks_.assign(run->content == Run::Content::GARBAGE ? run->count : 0, UNWRITTEN);
        if (instruction.selection != nullptr) {
            ReadSelected(instruction, *run);
        } else if (run->content == Run::Content::COMPUTED) {
            for (uint32_t i = 0; i < instruction.sourceCount; ++i) {
                Read(instruction, i, *run);
            }
        }
        if (instruction.writesBits) {
            WriteBits(*run);
            continue;
        }
        if (!validBits_.empty() && instruction.hasDst && instruction.dst.space == Space::UB) {
            WriteValidBits(instruction, *run);
        }
        // Each stretch of elements with one mark.
        for (uint64_t first = 0, last = 0; first < run->count; first = last) {
            const Mark mark = resultMarks_.empty() ? VALID : resultMarks_[first];
            last = resultMarks_.empty() ? run->count : first;
            while (last < run->count && resultMarks_[last] == mark) {
                ++last;
            }
            if (!instruction.hasDst) {
                if (mark != VALID) {
                    ReportUse(instruction, mark, "goes to the scalar unit");
                }
            } else if (instruction.dst.space == Space::UB) {
                std::memset(&ub_[run->dst + first * width], mark, (last - first) * width);
            } else {
                WriteGm(instruction, run->dst + first * width, run->dst + last * width, mark);
            }
        }
    }
}

// No line is at fault for a store that is missing, so this names the store next to the gap.
void Dataflow::ReportUnwrittenOutputs() const
{
    for (size_t index = 0; index < gm_.size(); ++index) {
        const Argument &argument = launch_.arguments[index];
        uint64_t covered = 0;
        GmAccess neighbour;
        const auto reportUpTo = [&](uint64_t end) {
            if (covered < end && argument.role == Role::OUTPUT) {
                const Place place{Concat("'", argument.name, "'"), static_cast<int64_t>(covered),
                                  static_cast<int64_t>(end)};
                findings_.Add(
                    {code::OUTPUT_UNWRITTEN,
                     Concat("no core writes ", Describe(place), "; make the split and the tiles cover the remainder"),
                     neighbour.site, place, neighbour.core});
            }
        };
        gm_[index].ForEach(0, argument.bytes, [&](uint64_t begin, uint64_t end, const GmAccess &writer) {
            neighbour = covered == 0 ? writer : neighbour;
            reportUpTo(begin);
            covered = end;
            neighbour = writer;
        });
        reportUpTo(argument.bytes);
    }
}
}  // namespace op_sim

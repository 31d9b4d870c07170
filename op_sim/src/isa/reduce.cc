// Reductions of a whole tensor, and of each repeat, block or pair.
#include <algorithm>
#include <numeric>

#include "isa/reducer.h"
#include "model/round_up.h"

namespace op_sim {
namespace {
constexpr uint32_t FEW_REPEATS = 4;

// How the sums of the repeats are added up.
enum class Order : uint8_t {
    IN_TURN,         // in a register
    TREE,            // in scratch space
    TREE_THEN_TAIL,  // the same, and a last repeat that is not full is added at the end
};

// The 950 adds up to four repeats lane by lane, the first to the last and the second to the third, and then the lanes.
template <typename Value>
Value SumByLanes(const Reducer<Value> &call, Value (*repeats)[MAX_LANES], uint32_t count)
{
    for (uint32_t lane = 0; lane < call.width; ++lane) {
        const auto add = [&](uint32_t to, uint32_t from) {
            repeats[to][lane] = call.Add(repeats[to][lane], repeats[from][lane]);
        };
        if (count == FEW_REPEATS) {
            add(1, 2);
            add(0, 3);
        }
        add(0, 1);
        if (count == FEW_REPEATS - 1) {
            add(0, 2);
        }
    }
    return call.Tree(repeats[0], call.width);
}

template <typename Value>
void Sum(Reducer<Value> &call, const VectorCall &vector, Order order)
{
    const Range total = order == Order::IN_TURN ? SUM_REGISTER : ACCUMULATOR;
    call.flows.emplace_back(Dependence::LANES, total);
    const bool inRegisters = call.Has(Capability::REGISTER_BASED) && call.core.registers.mask.counter &&
                             (call.lanes.Repeats() <= FEW_REPEATS || call.bytes == sizeof(int64_t));
    const bool byLanes = inRegisters && call.lanes.Repeats() > 1 && call.bytes != sizeof(int64_t);
    std::vector<Value> sums;
    Value values[FEW_REPEATS][MAX_LANES];
    for (uint32_t repeat = 0; repeat < call.lanes.Repeats(); ++repeat) {
        call.Read(repeat, call.width, values[byLanes ? repeat : 0],
                  [&](uint32_t, const Range &source) { call.Absorb(total, source); });
        if (!byLanes) {
            sums.push_back(call.Tree(values[0], call.width));
        }
    }
    if (byLanes) {
        sums.push_back(SumByLanes(call, values, call.lanes.Repeats()));
    }
    const bool tailApart = order == Order::TREE_THEN_TAIL && sums.size() > 1 && !call.lanes.IsFull();
    const Value tail = sums.back();
    sums.resize(sums.size() - (tailApart ? 1 : 0));

    Range scratch{};
    Value sum = 0;
    const auto add = [&](Value a, Value b) { return call.Add(a, b); };
    if (order == Order::IN_TURN || inRegisters) {
        sum = std::accumulate(sums.begin() + 1, sums.end(), sums.front(), add);
        call.core.registers.sum = call.Bits(sum);
    } else {
        const uint64_t perBlock = BLOCK_BYTES / call.bytes;
        scratch = call.Use(vector.sources[1], RoundUp(sums.size(), perBlock))
                      .Part(0, std::max<uint64_t>(sums.size(), tailApart ? 2 : 1));
        call.flows.emplace_back(Dependence::GARBAGE, scratch);
        sum = call.Tree(sums.data(), sums.size());
    }
    if (vector.op == Op::ReduceSum) {
        const Range dst = call.Use(vector.dst, 1, call.bytes);
        call.flows.push_back({Dependence::REDUCED, dst, {total}});
        call.Put(dst, call.Bits(tailApart ? add(sum, tail) : sum));
    }
    call.Finish(call.lanes.Repeats() + (order == Order::IN_TURN ? 0 : call.RepeatsFor(sums.size())), scratch);
}

// Each round leaves a value and an index for each of its repeats. To trace an index back, CANN keeps all rounds.
template <typename Value>
uint64_t ScratchForExtreme(const Reducer<Value> &call, uint64_t repeats, bool withIndex)
{
    const uint64_t perBlock = BLOCK_BYTES / call.bytes;
    uint64_t start = 0;
    uint64_t results = 2 * repeats;
    while (withIndex && results > 2) {
        start += RoundUp(results, perBlock);
        results = (results + call.width - 1) / call.width * 2;
    }
    return start + results;
}

template <typename Value>
void FindExtreme(Reducer<Value> &call, const VectorCall &vector, bool withIndex)
{
    call.flows.emplace_back(Dependence::LANES, EXTREME_REGISTER);
    Extreme<Value> best{};
    for (uint32_t repeat = 0; repeat < call.lanes.Repeats(); ++repeat) {
        Value values[MAX_LANES];
        call.Read(repeat, call.width, values, [&](uint32_t lane, const Range &source) {
            call.Absorb(EXTREME_REGISTER, source);
            const auto first = static_cast<uint32_t>((source.address - vector.sources[0].view->address) / call.bytes);
            for (uint32_t i = 0; i < source.count; ++i) {
                call.Meet(best, values[lane + i], first + i);
            }
        });
    }
    // The count form leaves a last repeat that is not full until the end, when the scratch is free again.
    const bool tailApart = call.core.registers.mask.counter && call.lanes.Repeats() > 1 && !call.lanes.IsFull();
    const uint64_t body = call.lanes.Repeats() - (tailApart ? 1 : 0);
    const Range scratch = call.Has(Capability::REGISTER_BASED)
                              ? Range{}
                              : call.Use(vector.sources[1], ScratchForExtreme(call, body, withIndex));
    const Range dst = call.Use(vector.dst, withIndex ? 2 : 1, call.bytes);
    if (scratch.count != 0) {
        call.flows.emplace_back(Dependence::GARBAGE, scratch);
    }
    call.flows.push_back({Dependence::REDUCED, dst, {EXTREME_REGISTER}});
    call.Put(dst.Part(0, 1), call.Bits(best.value));
    if (withIndex) {
        call.Put(dst.Part(1, 1), best.index);
    }
    call.core.registers.extreme = call.Bits(best.value) | uint64_t{best.index} << 32;
    call.Finish(call.lanes.Repeats() + call.RepeatsFor(scratch.count), scratch);
    // CANN has the scalar unit wait for the result, and store it.
    call.core.flags.Pass({Pipe::V, Pipe::S}, call.site);
}

void RequireOrder(const Call &call, ReduceOrder order)
{
    const bool onlyValue = order == ReduceOrder::ORDER_ONLY_VALUE;
    if ((order == ReduceOrder::ORDER_INDEX_VALUE && !call.Has(Capability::REDUCE_INDEX_FIRST)) ||
        (order == ReduceOrder::ORDER_ONLY_INDEX && !call.Has(Capability::REDUCE_ONLY_INDEX)) ||
        (onlyValue && !call.Has(Capability::REDUCE_ONLY_VALUE))) {
        RefuseUnsupported(call.core.chip, Concat(call.row.name, " in this order"), "ORDER_VALUE_INDEX", call.site);
    }
}

// The usual WholeReduceSum of float32, for a run that nothing watches: the same tree, with no flows.
template <typename Value>
void SumWholeRepeats(const Reducer<Value> &call, const VectorCall &vector, const Repeats &repeats)
{
    constexpr uint32_t width = REPEAT_BYTES / sizeof(float);
    const uint64_t pitch = uint64_t{repeats.repeatStrides[1]} * BLOCK_BYTES;
    float sums[MAX_REPEATS];
    for (uint32_t repeat = 0; repeat < call.lanes.Repeats(); ++repeat) {
        float tree[2 * width - 1] = {};  // the lanes, and then each level of sums
        call.LoadFloats(call.UseAt(vector.sources[0], repeat * pitch, call.lanes.Leading()), tree);
#pragma GCC unroll 63
        for (uint32_t i = 0; i < width - 1; ++i) {
            tree[width + i] = tree[2 * i] + tree[2 * i + 1];
        }
        sums[repeat] = tree[2 * width - 2];
    }
    for (uint64_t repeat = 0; repeat < call.lanes.Repeats(); ++repeat) {
        const uint64_t at = repeat * repeats.repeatStrides[0] * sizeof(float);
        call.Store(call.UseAt(vector.dst, at, 1, sizeof(float)), &sums[repeat]);
    }
}

template <typename Value>
void ReduceParts(Reducer<Value> &call, const VectorCall &vector, const Repeats &repeats, ReduceOrder order)
{
    const bool blocks =
        vector.op == Op::BlockReduceSum || vector.op == Op::BlockReduceMax || vector.op == Op::BlockReduceMin;
    const uint32_t group = blocks ? BLOCK_BYTES / call.bytes : vector.op == Op::PairReduceSum ? 2 : call.width;
    const uint32_t groups = call.width / group;
    const bool indexed = groups == 1 && !call.sums;
    if (indexed) {
        RequireOrder(call, order);
        call.flows.emplace_back(Dependence::LANES, EXTREME_REGISTER);
    }
    const uint32_t elements = order == ReduceOrder::ORDER_ONLY_VALUE   ? 1
                              : order == ReduceOrder::ORDER_ONLY_INDEX ? sizeof(uint32_t) / call.bytes
                                                                       : 2;
    const uint32_t resultBytes = elements * call.bytes;
    // For a block with no lane in the mask. Only floats are reduced by block.
    const Value limit = std::is_same_v<Value, Whole>                         ? 0
                        : call.bytes == 2 && call.Has(Capability::SATURATES) ? HALF_MAX
                                                                             : INFINITY;
    if (call.sums && groups == 1 && call.dstType == Dtype::FLOAT32 && call.HasData() && !call.IsWatched() &&
        call.lanes.Leading() != 0 && call.lanes.Repeats() <= MAX_REPEATS && repeats.blockStrides[1] == 1) {
        return SumWholeRepeats(call, vector, repeats);
    }
    Extreme<Value> overall{};
    for (uint32_t repeat = 0; repeat < call.lanes.Repeats(); ++repeat) {
        Value values[MAX_LANES];
        std::vector<std::pair<uint32_t, Range>> stretches;
        call.Read(repeat, group, values,
                  [&](uint32_t lane, const Range &source) { stretches.emplace_back(lane, source); });
        auto next = stretches.begin();
        for (uint32_t index = 0; index < groups; ++index) {
            const auto first = next;
            next = std::find_if(first, stretches.end(),
                                [&](const auto &stretch) { return stretch.first / group != index; });
            if (first == next && !call.Has(Capability::REDUCE_FILLS_GAPS)) {
                continue;
            }
            call.flows.emplace_back(Dependence::LANES, ACCUMULATOR);
            Extreme<Value> best{call.largest ? -limit : limit};
            for (auto stretch = first; stretch != next; ++stretch) {
                call.Absorb(ACCUMULATOR, stretch->second);
                for (uint32_t lane = stretch->first; lane < stretch->first + stretch->second.count && !call.sums;
                     ++lane) {
                    call.Meet(best, values[lane], lane);
                }
            }
            const uint64_t at = (uint64_t{repeat} * repeats.repeatStrides[0] * groups + index) * resultBytes;
            const Range dst = call.UseAt(vector.dst, at, elements, std::min(groups * resultBytes, BLOCK_BYTES));
            call.flows.push_back({Dependence::REDUCED, dst, {ACCUMULATOR}});
            const uint64_t value = call.Bits(call.sums ? call.Tree(values + index * group, group) : best.value);
            call.Put(dst, order == ReduceOrder::ORDER_ONLY_INDEX    ? best.index
                          : order == ReduceOrder::ORDER_INDEX_VALUE ? best.index | value << call.bytes * 8
                                                                    : value | uint64_t{best.index} << call.bytes * 8);
            if (indexed) {
                call.flows.push_back({Dependence::REDUCED, EXTREME_REGISTER, {ACCUMULATOR, EXTREME_REGISTER}});
                call.Meet(overall, best.value, repeat * call.width + best.index);
                call.core.registers.extreme = call.Bits(overall.value) | uint64_t{overall.index} << 32;
            }
        }
    }
    call.Finish(call.lanes.Repeats());
}

// The count form reads all of the source in counter mode.
constexpr Repeats BY_REGISTER{{Mask::Kind::REGISTER, {}}, 1, {0, 1}, {0, REPEAT_BLOCKS}};

bool SetCount(const VectorCall &vector, int32_t count)
{
    const Call call(vector);
    if (call.IsEmpty(count)) {
        return false;
    }
    call.Use(vector.sources[0], static_cast<uint64_t>(count));
    call.core.registers.mask = {true, {static_cast<uint64_t>(count), 0}};
    return true;
}
}  // namespace

namespace device {
void RunReduceSum(const VectorCall &vector, int32_t count, bool setsMask)
{
    Core &core = Core::Current();
    const bool accumulates = core.chip.arch.Has(Capability::SUM_IN_REGISTER);
    setsMask = setsMask || !accumulates;
    if (setsMask && !SetCount(vector, count)) {
        return;
    }
    const Order order = accumulates                                      ? Order::IN_TURN
                        : core.chip.arch.Has(Capability::REGISTER_BASED) ? Order::TREE
                                                                         : Order::TREE_THEN_TAIL;
    WithReducer(vector, BY_REGISTER, [&](auto &call) { Sum(call, vector, order); });
    core.registers.mask = setsMask ? MaskRegister{} : core.registers.mask;
    // CANN's count form has the scalar unit wait for the sum.
    core.flags.Pass({Pipe::V, Pipe::S}, vector.site);
}

void RunReduceSum(const VectorCall &vector, const Repeats &repeats)
{
    WithReducer(vector, repeats, [&](auto &call) { Sum(call, vector, Order::TREE); });
}

void Accumulate(const VectorCall &vector, const Repeats &repeats)
{
    WithReducer(vector, repeats, [&](auto &call) { Sum(call, vector, Order::IN_TURN); });
}

void RunExtreme(const VectorCall &vector, int32_t count, bool withIndex)
{
    if (SetCount(vector, count)) {
        WithReducer(vector, BY_REGISTER, [&](auto &call) { FindExtreme(call, vector, withIndex); });
        Core::Current().registers.mask = {};
    }
}

void RunExtreme(const VectorCall &vector, const Repeats &repeats, bool withIndex)
{
    WithReducer(vector, repeats, [&](auto &call) { FindExtreme(call, vector, withIndex); });
}

void RunPartReduce(const VectorCall &vector, const Repeats &repeats, ReduceOrder order)
{
    CheckFits("repeatTimes", repeats.times, MAX_REPEATS, vector.site);
    WithReducer(vector, repeats, [&](auto &call) { ReduceParts(call, vector, repeats, order); });
}

uint64_t ReadResult(Op op, Dtype dtype, Site site)
{
    const Call call(op, site, dtype, dtype);
    const bool sum = op == Op::GetAccVal;
    const Flow flow(Dependence::REDUCED, SCALAR_VALUE, {sum ? SUM_REGISTER : EXTREME_REGISTER});
    call.core.Report({call.row.name, Pipe::S, site, &flow, 1});
    call.core.sawZeros = !call.HasData();
    return sum ? call.core.registers.sum : call.core.registers.extreme;
}
}  // namespace device
}  // namespace op_sim

// Chooses a Matmul's tiling: first each core's share, then the base block, then how many blocks L1 holds.
#include "tiling/matmul_plan.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "model/error.h"
#include "model/text.h"

namespace op_sim {
namespace {
using AscendC::tiling::TCubeTiling;
using matmul_tiling::DataType;
using matmul_tiling::MatrixTraverse;
using matmul_tiling::TPosition;

constexpr int64_t FRACTAL = 16;
constexpr int64_t SUM_BYTES = 4;
// More than any chip has, which bounds the search.
constexpr int64_t MOST_CORES = 256;
// Rough rates, only to rank the ways of splitting.
constexpr double PRODUCTS_PER_CYCLE = 4096;
constexpr double LOADED_ELEMENTS_PER_CYCLE = 32;
// Kernels need no code for tails if every core gets the same, which is worth a little time.
constexpr double EVEN_SPLIT_DISCOUNT = 0.75;

struct Block {
    int64_t m;
    int64_t n;
    int64_t k;
};

int64_t Parts(int64_t size, int64_t part)
{
    return (size + part - 1) / part;
}

int64_t Padded(int64_t size, int64_t unit)
{
    return Parts(size, unit) * unit;
}

void Require(bool holds, const std::string &message)
{
    if (!holds) {
        throw Error("tiling", message);
    }
}

int64_t Bits(DataType type)
{
    switch (type) {
        case DataType::DT_INT4: return 4;
        case DataType::DT_INT8:
        case DataType::DT_UINT8: return 8;
        case DataType::DT_FLOAT16:
        case DataType::DT_BF16:
        case DataType::DT_BFLOAT16: return 16;
        case DataType::DT_FLOAT:
        case DataType::DT_INT32: return 32;
        default: throw Error("tiling", Concat("Matmul does not take the DataType ", static_cast<int>(type)));
    }
}

bool InUb(TPosition position)
{
    return position == TPosition::VECIN || position == TPosition::VECOUT || position == TPosition::VECCALC;
}

class Planner {
public:
    explicit Planner(const MatmulRequest &request)
        : request_(request),
          shape_{ShapeOf(request).m, ShapeOf(request).n, ShapeOf(request).k},
          bits_(std::max(Bits(request.a.dataType), Bits(request.b.dataType))),
          unit_{request.a.isTrans ? InnerUnit() : FRACTAL, request.b.isTrans ? FRACTAL : InnerUnit(), InnerUnit()}
    {
        Require(shape_.m > 0 && shape_.n > 0 && shape_.k > 0,
                Concat("the shape is ", shape_.m, " x ", shape_.n, " x ", shape_.k,
                       "; give SetShape and SetOrgShape sizes of at least 1"));
    }

    TCubeTiling Plan() const
    {
        const Block single = Split();
        const Block base = Base(single);
        TCubeTiling tiling = request_.fields;
        const auto set = [](int32_t &field, int64_t value) { field = static_cast<int32_t>(value); };
        set(tiling.usedCoreNum, Cores(single));
        set(tiling.M, tiling.M > 0 ? tiling.M : shape_.m);
        set(tiling.N, tiling.N > 0 ? tiling.N : shape_.n);
        set(tiling.Ka, tiling.Ka > 0 ? tiling.Ka : shape_.k);
        set(tiling.Kb, tiling.Kb > 0 ? tiling.Kb : shape_.k);
        set(tiling.singleCoreM, single.m);
        set(tiling.singleCoreN, single.n);
        set(tiling.singleCoreK, single.k);
        set(tiling.baseM, base.m);
        set(tiling.baseN, base.n);
        set(tiling.baseK, base.k);
        set(tiling.dbL0A, 2 * Bytes(base.m * base.k) <= Room(request_.room.l0ASize) ? 2 : 1);
        set(tiling.dbL0B, 2 * Bytes(base.n * base.k) <= Room(request_.room.l0BSize) ? 2 : 1);
        tiling.dbL0C = tiling.stepM = tiling.stepN = 1;
        tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
        tiling.iterateOrder = request_.config.traverse == MatrixTraverse::FIRSTN ? 1 : 0;

        const int64_t pair = Bytes((base.m + base.n) * base.k);
        const int64_t pairs = (Room(request_.room.l1Size) - RowBytesInL1(base)) / pair;
        const int64_t slices = Parts(single.k, base.k);
        // All of K stays in L1 if it can. Otherwise one half of L1 fills while the other is used.
        const int64_t halves = slices <= pairs || pairs < 2 ? 1 : 2;
        const int64_t step = std::min(slices, pairs / halves);
        set(tiling.stepKa, step);
        set(tiling.stepKb, step);
        set(tiling.depthA1, step * halves);
        set(tiling.depthB1, step * halves);
        set(tiling.shareL1Size, step * halves * pair + RowBytesInL1(base));
        set(tiling.shareL0CSize, base.m * base.n * SUM_BYTES);
        return tiling;
    }

private:
    static int64_t Room(uint64_t bytes) { return static_cast<int64_t>(bytes); }
    int64_t Bytes(int64_t elements) const { return elements * bits_ / 8; }
    int64_t InnerUnit() const { return std::max(FRACTAL, 256 / bits_); }

    // The bias and the scales.
    int64_t RowBytesInL1(const Block &base) const
    {
        return base.n * ((request_.fields.isBias != 0 ? SUM_BYTES : 0) + (request_.scalesByColumn ? 8 : 0));
    }

    int64_t Cores(const Block &single) const
    {
        return Parts(shape_.m, single.m) * Parts(shape_.n, single.n) * Parts(shape_.k, single.k);
    }

    // A core's part of one axis, or 0 if the request forbids it.
    int64_t Share(int32_t MatmulRequest::Sizes::*axis, int64_t size, int64_t unit, int64_t parts) const
    {
        if (request_.single.*axis > 0) {
            return std::min<int64_t>(request_.single.*axis, size);
        }
        const int64_t wanted = std::max<int64_t>({Parts(size, parts), request_.least.*axis, request_.base.*axis});
        const int64_t share = std::min(size, Padded(Padded(wanted, unit), std::max(request_.multiple.*axis, 1)));
        return request_.most.*axis > 0 && share > request_.most.*axis ? 0 : share;
    }

    double Cycles(const Block &single) const
    {
        const auto real = [](int64_t value) { return static_cast<double>(value); };
        const Block base = WantedBase(single);
        const double loads = real(single.m * Parts(single.n, base.n) + single.n * Parts(single.m, base.m));
        const auto even = [](int64_t size, int64_t share, int64_t fixedBase) {
            return size % share == 0 && (fixedBase <= 0 || share % fixedBase == 0);
        };
        const bool isEven = even(shape_.m, single.m, request_.base.m) && even(shape_.n, single.n, request_.base.n) &&
                            shape_.k % single.k == 0;
        return real(single.k) * (real(single.m * single.n) / PRODUCTS_PER_CYCLE + loads / LOADED_ELEMENTS_PER_CYCLE) *
               (isEven ? EVEN_SPLIT_DISCOUNT : 1);
    }

    Block Split() const
    {
        using Sizes = MatmulRequest::Sizes;
        const int64_t cores = std::min<int64_t>(request_.cores, MOST_CORES);
        // Among equals, a core gets whole rows of a result in GM, and a single column of blocks of one in UB.
        const auto rank = [&](const Block &single) {
            return std::tuple(Cycles(single), InUb(request_.c.pos) ? single.n : single.m);
        };
        // A matrix that the kernel has put in L1 is there whole.
        const int64_t mostRows = request_.a.pos == TPosition::TSCM ? 1 : cores;
        const int64_t mostColumns = request_.b.pos == TPosition::TSCM ? 1 : cores;
        std::optional<Block> best;
        for (int64_t rows = 1; rows <= mostRows; ++rows) {
            for (int64_t columns = 1; columns <= std::min(mostColumns, cores / rows); ++columns) {
                for (int64_t layers = 1; layers <= (request_.splitsK ? cores / rows / columns : 1); ++layers) {
                    const Block single{Share(&Sizes::m, shape_.m, unit_.m, rows),
                                       Share(&Sizes::n, shape_.n, unit_.n, columns),
                                       Share(&Sizes::k, shape_.k, unit_.k, layers)};
                    const bool allowed = single.m != 0 && single.n != 0 && single.k != 0;
                    if (allowed && (!best || Better(single, *best, rank))) {
                        best = single;
                    }
                }
            }
        }
        Require(best.has_value(), Concat("no split over ", cores, " cores keeps within SetSingleRange"));
        return *best;
    }

    // SetSingleShape may ask for more shares than there are cores, which the kernel then takes in turns.
    template <typename Rank>
    bool Better(const Block &a, const Block &b, Rank rank) const
    {
        const auto excess = [&](const Block &single) { return std::max<int64_t>(Cores(single), request_.cores); };
        return std::tuple(excess(a), rank(a)) < std::tuple(excess(b), rank(b));
    }

    // 128 x 256 fills L0C. A kernel that takes its result in UB needs room there for more than one block.
    Block WantedBase(const Block &single) const
    {
        const auto side = [](int64_t fixed, int64_t usual, int64_t size, int64_t unit) {
            return fixed > 0 ? fixed : std::min(usual, Padded(size, unit));
        };
        return {side(request_.base.m, 128, single.m, unit_.m),
                side(request_.base.n, InUb(request_.c.pos) ? 128 : 256, single.n, unit_.n),
                side(request_.base.k, 2048 / bits_, single.k, unit_.k)};
    }

    Block Base(const Block &single) const
    {
        const matmul_tiling::PlatformInfo &room = request_.room;
        const MatmulRequest::Sizes &fixed = request_.base;
        Require(fixed.m <= Padded(single.m, unit_.m) && fixed.n <= Padded(single.n, unit_.n),
                Concat("SetFixSplit asks for a block of ", fixed.m, " x ", fixed.n, ", but a core's share is only ",
                       single.m, " x ", single.n));
        Block base = WantedBase(single);
        const auto shrink = [](int64_t &side, int64_t fixedSide, int64_t unit) {
            return fixedSide <= 0 && side > unit && (side = Padded(side / 2, unit)) != 0;
        };
        const auto shrinkM = [&] { return shrink(base.m, fixed.m, unit_.m); };
        const auto shrinkN = [&] { return shrink(base.n, fixed.n, unit_.n); };
        const auto shrinkK = [&] { return shrink(base.k, fixed.k, unit_.k); };
        const auto shrinkResult = [&] { return base.n > base.m ? shrinkN() || shrinkM() : shrinkM() || shrinkN(); };
        const auto fit = [&](const char *memory, int64_t bytes, auto needed, auto makeSmaller) {
            while (needed() > bytes) {
                Require(makeSmaller(), Concat("a block of ", base.m, " x ", base.n, " x ", base.k, " needs ", needed(),
                                              " bytes of ", memory, ", which has ", bytes));
            }
        };
        const auto inL0a = [&] { return Bytes(base.m * base.k); };
        const auto inL0b = [&] { return Bytes(base.n * base.k); };
        fit("L0C", Room(room.l0CSize), [&] { return base.m * base.n * SUM_BYTES; }, shrinkResult);
        if (InUb(request_.c.pos)) {
            fit("UB", Room(room.ubSize), [&] { return base.m * base.n * Bits(request_.c.dataType) / 8; }, shrinkResult);
        }
        if (request_.fields.isBias != 0) {
            fit("the bias table", request_.biasTableBytes, [&] { return base.n * SUM_BYTES; }, shrinkN);
        }
        while ((2 * inL0a() > Room(room.l0ASize) || 2 * inL0b() > Room(room.l0BSize)) && shrinkK()) {
        }
        fit("L0A", Room(room.l0ASize), inL0a, shrinkM);
        fit("L0B", Room(room.l0BSize), inL0b, shrinkN);
        fit(
            "L1", Room(room.l1Size), [&] { return inL0a() + inL0b() + RowBytesInL1(base); },
            [&] { return shrinkK() || shrinkResult(); });
        return base;
    }

    const MatmulRequest &request_;
    const Block shape_;
    const int64_t bits_;
    const Block unit_;
};
}  // namespace

MatmulRequest::Sizes ShapeOf(const MatmulRequest &request)
{
    const MatmulRequest::Sizes &shape = request.shape;
    const TCubeTiling &whole = request.fields;
    return {shape.m == -1 ? whole.M : shape.m, shape.n == -1 ? whole.N : shape.n,
            shape.k == -1 ? std::min(whole.Ka, whole.Kb) : shape.k};
}

TCubeTiling PlanMatmul(const MatmulRequest &request)
{
    TCubeTiling tiling = Planner(request).Plan();
    tiling.usedCoreNum = std::min(tiling.usedCoreNum, request.cores);
    return tiling;
}
}  // namespace op_sim

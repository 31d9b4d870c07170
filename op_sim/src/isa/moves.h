// A call that only moves elements within UB. It reads all of them before it writes any.
#pragma once

#include "isa/call.h"

namespace op_sim {
class Moves {
public:
    explicit Moves(const Call &call) : call_(call) {}

    // Both ranges are checked already, and have as many elements of one size.
    void Add(const Range &dst, const Range &source);
    // Each element of dst gets the one of the source.
    void Spread(const Range &dst, const Range &source);
    // An operand that steers the call. If it holds addresses, one that was never written is a finding.
    void SteerBy(const Range &operand, bool addresses);
    // Also something that the call does besides, such as using scratch space.
    void Note(const Flow &flow) { flows_.push_back(flow); }
    // `Effect::Moving()` says that no data but those given to SteerBy have chosen the moves.
    void Run(double repeats, const Effect &effect = {});

private:
    // Consecutive elements of dst, and the span that they come from.
    struct Stretch {
        Range dst;
        int32_t sourceBuffer;
        uint32_t low;
        uint32_t high;
    };

    void Append(const Range &dst, const Range &source, uint32_t step);

    const Call &call_;
    std::vector<Flow> flows_;
    std::vector<Stretch> stretches_;
    std::vector<uint32_t> sources_;  // the address of each element, stretch after stretch
};
}  // namespace op_sim

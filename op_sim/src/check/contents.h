// Which bytes of GM hold a real value, and who stored them. All cores of a launch share this.
#pragma once

#include "check/findings.h"
#include "machine/launch.h"
#include "model/interval_map.h"

namespace op_sim {
// For each byte: it has a value, it was never written, or it stems from a read of such a byte.
using Mark = uint8_t;
constexpr Mark VALID = 0;
constexpr Mark UNWRITTEN = 1;

// A read of bytes that were never written.
struct Origin {
    const char *name;
    Site site;
    Place place;
    bool atomic;
};

struct Store {
    int64_t core = -1;
    Site site{};
    Mark mark = VALID;

    bool operator==(const Store &other) const { return core == other.core && site == other.site && mark == other.mark; }
};

class Contents {
public:
    explicit Contents(const Launch &launch) : launch_(launch), stores_(launch.arguments.size()) {}

    // Gives a mark for each byte.
    void Read(const Range &range, Mark *marks) const;
    void Write(const Range &range, const Store &store);
    const IntervalMap<Store> &Stores(size_t argument) const { return stores_[argument]; }

    // The mark for what stems from this read.
    Mark MarkOf(const Origin &origin);
    const Origin &OriginOf(Mark mark) const { return origins_[mark - FIRST_ORIGIN]; }

    // After the last core.
    void ReportUnwrittenOutputs(Findings &findings) const;

private:
    static constexpr Mark FIRST_ORIGIN = 2;

    const Launch &launch_;
    std::vector<IntervalMap<Store>> stores_;
    std::vector<Origin> origins_;
};
}  // namespace op_sim

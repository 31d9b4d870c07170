#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace op_sim {
// A value for each byte of an address space, stored by range.
template <typename Value>
class IntervalMap {
public:
    // Calls visit(begin, end, value) for each stored range, cut to [begin, end).
    template <typename Visit>
    void ForEach(uint64_t begin, uint64_t end, Visit visit) const
    {
        auto at = ranges_.upper_bound(begin);
        for (at = at == ranges_.begin() ? at : std::prev(at); at != ranges_.end() && at->first < end; ++at) {
            if (at->second.end > begin) {
                visit(std::max(begin, at->first), std::min(end, at->second.end), at->second.value);
            }
        }
    }

    // Calls change(value) for all of [begin, end), with a default value where none is stored. Equal neighbours merge.
    template <typename Change>
    void Update(uint64_t begin, uint64_t end, Change change)
    {
        SplitAt(begin);
        SplitAt(end);
        auto at = ranges_.lower_bound(begin);
        for (uint64_t done = begin; done < end; ++at) {
            if (at == ranges_.end() || at->first > done) {
                at = ranges_.emplace_hint(at, done, Range{at == ranges_.end() ? end : std::min(end, at->first), {}});
            }
            change(at->second.value);
            done = at->second.end;
            at = MergeWithPrevious(at);
        }
        if (at != ranges_.end()) {
            MergeWithPrevious(at);
        }
    }

    template <typename Predicate>
    void EraseIf(Predicate unwanted)
    {
        for (auto at = ranges_.begin(); at != ranges_.end();) {
            at = unwanted(at->second.value) ? ranges_.erase(at) : std::next(at);
        }
    }

    size_t Size() const { return ranges_.size(); }

private:
    struct Range {
        uint64_t end;
        Value value;
    };
    using Ranges = std::map<uint64_t, Range>;

    void SplitAt(uint64_t address)
    {
        const auto next = ranges_.lower_bound(address);
        if (next != ranges_.begin() && std::prev(next)->second.end > address) {
            Range &first = std::prev(next)->second;
            ranges_.emplace_hint(next, address, first);
            first.end = address;
        }
    }

    typename Ranges::iterator MergeWithPrevious(typename Ranges::iterator at)
    {
        if (at == ranges_.begin()) {
            return at;
        }
        const auto previous = std::prev(at);
        if (previous->second.end != at->first || !(previous->second.value == at->second.value)) {
            return at;
        }
        previous->second.end = at->second.end;
        ranges_.erase(at);
        return previous;
    }

    Ranges ranges_;
};
}  // namespace op_sim

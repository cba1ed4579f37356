#include "labels/records.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <mutex>
#include <numeric>

#include "support/counting_sort.hpp"
#include "support/simd.hpp"

namespace dynhom {
namespace {

constexpr Offset kGrain = 1 << 14;
constexpr Step kLastIndexedRow = 1 << 21;  // records beyond share one entry of the index

struct TimedRecord {
  Offset order;
  LabelLog::Record record;
};

// Sorts one node's records and keeps the last of each row. Returns how many, or -1 on a conflict.
Offset settle(std::span<TimedRecord> own) {
  if (!std::ranges::is_sorted(own, {}, &TimedRecord::order))
    std::ranges::sort(own, {}, &TimedRecord::order);
  Offset kept = 0;
  for (const TimedRecord timed : own) {
    if (kept > 0) {
      const TimedRecord& last = own[kept - 1];
      if (last.order == timed.order && last.record.code != timed.record.code) return -1;
      require(last.record.row <= timed.record.row, "label rows must follow label times");
      if (last.record.row == timed.record.row) --kept;
    }
    own[kept++] = timed;
  }
  return kept;
}

}  // namespace

// Searching a node's records costs two cache misses. So one word for each node, shared by all
// threads, holds its label as of the first prepared row, and flags the few nodes that need a
// search.
class LabelLog::Reader final : public LabelReader {
 public:
  Reader(const LabelLog& log, Step horizon, bool cached)
      : log_(&log), horizon_(horizon), cached_(cached) {}

  void prepare(const Team& team, Step first, Step last) override {
    if (!cached_) return;
    const std::span<const Node> stale = log_->recorded_between(first_, last + horizon_);
    const bool all = first_ < 0 || std::ssize(stale) > log_->nodes() / 2;
    const NodeRun nodes = all ? NodeRun{.size = log_->nodes()}
                              : NodeRun{.listed = stale.data(), .size = std::ssize(stale)};
    Code* words = words_.reset(log_->nodes());
    team.ranges(nodes.size, kGrain, [&](Offset begin, Offset end, int) {
      for (Offset at = begin; at < end; ++at) {
        const Node node = nodes[at];
        const Record* coming = log_->after(node, first);
        const bool more = coming != log_->records_.data() + log_->starts_[node + 1];
        const Step row = more ? coming->row : std::numeric_limits<Step>::max();
        // A node listed twice may be written by two threads, with the same word.
        words[node] =
            static_cast<Code>((log_->before(node, coming) + 1) | (row <= last ? kChanging : 0) |
                              (row <= last + horizon_ ? kUpcoming : 0));
      }
    });
    first_ = first;
  }

  void now(Step row, const NodeRun& nodes, Code* codes) const override {
    fetch(nodes, codes);
    resolve(
        codes, nodes, kChanging,
        [&](Offset at) { codes[at] = log_->before(nodes[at], log_->after(nodes[at], row)); },
        [] {});
  }

  void look_ahead(Step row, const NodeRun& nodes, const Outlook& out) const override {
    fetch(nodes, out.now);
    resolve(
        out.now, nodes, kUpcoming,
        [&](Offset at) {
          const Record* coming = log_->after(nodes[at], row);
          const Record* later = log_->after(nodes[at], row + horizon_);
          out.now[at] = log_->before(nodes[at], coming);
          out.next[at] = log_->before(nodes[at], later);
          out.recorded[at] = static_cast<std::uint8_t>(coming != later);
        },

        [&] {
          std::copy_n(out.now, nodes.size, out.next);
          std::fill_n(out.recorded, nodes.size, 0);
        });
    if (!log_->has_target(row + horizon_)) std::fill_n(out.next, nodes.size, kUnknown);
  }

 private:
  static constexpr Code kChanging = 1 << 11;  // has a record within the prepared rows
  static constexpr Code kUpcoming = 1 << 12;  // has one by the last of their targets

  void fetch(const NodeRun& nodes, Code* words) const {
    if (!cached_) {
      std::fill_n(words, nodes.size, kChanging | kUpcoming);
    } else if (nodes.listed == nullptr) {
      std::copy_n(&words_[nodes.first], nodes.size, words);
    } else {
      for (Offset at = 0; at < nodes.size; ++at) words[at] = words_[nodes.listed[at]];
    }
  }

  // Turns words into codes, calls unflagged(), and then search(at) for each word with the flag.
  template <class Search, class Unflagged>
  void resolve(Code* words, const NodeRun& nodes, Code flag, const Search& search,
               const Unflagged& unflagged) const {
    const Offset size = nodes.size;
    thread_local std::vector<Node> flagged;
    const bool any = vectorized([=] {
      return (std::reduce(words, words + size, Code{0}, std::bit_or<Code>()) & flag) != 0;
    });
    Offset count = 0;
    if (any) {
      flagged.resize(static_cast<std::size_t>(size));
      Node* place = flagged.data();
      for (Offset at = 0; at < size; ++at) {
        place[count] = static_cast<Node>(at);
        count += static_cast<Offset>((words[at] & flag) != 0);
      }
    }
    vectorized([=] {
      for (Offset at = 0; at < size; ++at)
        words[at] = static_cast<Code>((words[at] & (kChanging - 1)) - 1);
    });
    unflagged();
    const std::span<const Node> places(flagged.data(), static_cast<std::size_t>(count));
    for (const Node at : places) prefetch(log_->records_.data() + log_->starts_[nodes[at]]);
    for (const Node at : places) search(at);
  }

  const LabelLog* log_;
  Step horizon_;
  bool cached_;
  Step first_ = -1;
  Buffer<Code> words_;
};

LabelLog::LabelLog(const Team& team, std::span<const std::int32_t> node,
                   std::span<const Offset> order, std::span<const Step> row,
                   std::span<const Code> code, Offset nodes, Offset classes, Code fallback,
                   Step last_row)
    : Labels(nodes, classes), fallback_(fallback), last_row_(last_row) {
  const Offset size = std::ssize(node);
  require(std::ssize(order) == size && std::ssize(row) == size && std::ssize(code) == size,
          "the label columns differ in length");
  require(kUnknown <= fallback && fallback < classes, "the default label's code is out of range");
  const Buffer<TimedRecord> timed(size);
  const std::vector<Offset> given = counting_sort(
      team, size, nodes,
      [=](Offset at) {
        const Offset id = node[at];
        require(0 <= id && id < nodes, "a label record names a node that is out of range");
        return id;
      },
      [=, out = timed.data()](Offset at, Offset place) {
        const Code label = code[at];
        require(kUnknown <= label && label < classes, "a label's code is out of range");
        const Step clamped = std::clamp<Step>(row[at], 0, std::numeric_limits<std::int32_t>::max());
        out[place] = {order[at], {static_cast<std::int32_t>(clamped), label}};
      });

  starts_.resize(given.size());
  std::mutex turn;
  team.ranges(nodes, kGrain, [&](Offset begin, Offset end, int) {
    for (Offset id = begin; id < end; ++id) {
      const Offset kept = settle({timed.data() + given[id], timed.data() + given[id + 1]});
      starts_[id + 1] = std::max<Offset>(kept, 0);
      if (kept >= 0) continue;
      const std::scoped_lock held(turn);
      conflict_ = conflict_ < 0 ? id : std::min(conflict_, id);
    }
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  records_.reset(starts_.back());
  team.ranges(nodes, kGrain, [&](Offset begin, Offset end, int) {
    for (Offset id = begin; id < end; ++id) {
      for (Offset at = starts_[id]; at < starts_[id + 1]; ++at)
        records_[at] = timed[given[id] + at - starts_[id]].record;
    }
  });
  index_by_row(team);
}

void LabelLog::index_by_row(const Team& team) {
  const Buffer<Node> owner(records_.size());
  team.ranges(nodes(), kGrain, [&](Offset begin, Offset end, int) {
    for (Offset id = begin; id < end; ++id)
      std::fill(owner.data() + starts_[id], owner.data() + starts_[id + 1], static_cast<Node>(id));
  });
  Step latest = 0;
  for (const Record& record : records_) latest = std::max<Step>(latest, record.row);
  latest = std::min(latest, kLastIndexedRow);
  row_starts_ = counting_sort(
      team, records_.size(), latest + 1,
      [=, record = records_.data()](Offset at) { return std::min<Step>(record[at].row, latest); },
      [from = owner.data(), to = changed_.reset(records_.size())](Offset at, Offset place) {
        to[place] = from[at];
      });
}

std::unique_ptr<LabelReader> LabelLog::reader(Step horizon, Offset lookups) const {
  return std::make_unique<Reader>(*this, horizon, lookups > std::max(nodes(), size()) / 2);
}

const LabelLog::Record* LabelLog::after(Offset node, Step row) const {
  const Record* base = records_.data() + starts_[node];
  Offset left = starts_[node + 1] - starts_[node];
  if (left == 0) return base;
  for (; left > 1; left -= left / 2) base += base[left / 2].row <= row ? left / 2 : 0;
  return base + static_cast<Offset>(base->row <= row);
}

Code LabelLog::before(Offset node, const Record* record) const {
  return record == records_.data() + starts_[node] ? fallback_ : record[-1].code;
}

std::span<const Node> LabelLog::recorded_between(Step after, Step last) const {
  const Step bins = std::ssize(row_starts_) - 1;
  const Step begin = std::min({after + 1, bins, kLastIndexedRow});
  return {changed_.data() + row_starts_[begin],
          changed_.data() + row_starts_[std::clamp(last + 1, begin, bins)]};
}

std::vector<Offset> LabelLog::census(Step rows) const {
  require(0 <= rows && rows <= kLastIndexedRow, "too many steps");
  std::vector<Offset> counts(static_cast<std::size_t>(rows * classes()));
  if (counts.empty()) return counts;
  if (fallback_ != kUnknown) counts[fallback_] = nodes();
  for (Offset node = 0; node < nodes(); ++node) {
    Code last = fallback_;
    for (const Record& record : records_of(node)) {
      if (record.row >= rows) break;
      if (last != kUnknown) --counts[(record.row * classes()) + last];
      if (record.code != kUnknown) ++counts[(record.row * classes()) + record.code];
      last = record.code;
    }
  }
  for (Offset cell = classes(); cell < std::ssize(counts); ++cell)
    counts[cell] += counts[cell - classes()];
  return counts;
}

std::vector<std::uint8_t> LabelLog::departures(const Team& /*team*/) const {
  std::vector<std::uint8_t> left(static_cast<std::size_t>(classes()));
  for (Offset node = 0; node < nodes(); ++node) {
    Code last = before(node, after(node, 0));
    for (const Record& record : records_of(node)) {
      if (record.code == kUnknown) continue;
      if (last != kUnknown && last != record.code) left[last] = 1;
      last = record.code;
    }
  }
  return left;
}

}  // namespace dynhom

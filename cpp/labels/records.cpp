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

// Searching a node's records costs two cache misses. So two words for each node, shared by all
// threads, hold its label and its target as of the first prepared row, and flag the few nodes that
// need a search. They move on by the records in between, which the log has in order of row.
class LabelLog::Reader final : public LabelReader {
 public:
  Reader(const LabelLog& log, Step horizon, bool cached)
      : log_(&log), horizon_(horizon), cached_(cached) {}

  void prepare(const Team& team, Step first, Step last) override {
    if (!cached_) return;
    const bool fresh = first_ < 0;
    Code* words = words_.reset(log_->nodes());
    Code* targets = targets_.reset(log_->nodes());
    // Calls change(node, word) for the records of each row in turn. No node has two in one row.
    const auto sweep = [&](Step after, Step until, auto change) {
      for (Step row = after + 1; row <= std::min(until, std::ssize(log_->row_starts_) - 2); ++row) {
        const Offset start = log_->row_starts_[row];
        team.ranges(log_->row_starts_[row + 1] - start, kGrain, [&](Offset begin, Offset end, int) {
          for (Offset at = start + begin; at < start + end; ++at)
            change(log_->changed_[at], static_cast<Code>(log_->changed_to_[at] + 1));
        });
      }
    };
    if (fresh) {
      team.ranges(log_->nodes(), 16 * kGrain, [&](Offset begin, Offset end, int) {
        for (Code* own : {words, targets})
          std::fill(own + begin, own + end, static_cast<Code>(log_->fallback_ + 1));
      });
    } else {
      sweep(first_, last_ + horizon_, [=](Node node, Code) {
        words[node] &= kLabel;
        targets[node] &= kLabel;
      });
    }
    sweep(first_, first, [=](Node node, Code word) { words[node] = word; });
    sweep(fresh ? -1 : first_ + horizon_, first,
          [=](Node node, Code word) { targets[node] = word; });
    sweep(first, first + horizon_,
          [=](Node node, Code word) { targets[node] = static_cast<Code>(word | kRecorded); });
    sweep(first, last, [=](Node node, Code) { words[node] |= kChanging | kUpcoming; });
    sweep(first + horizon_, last + horizon_, [=](Node node, Code) { words[node] |= kUpcoming; });
    first_ = first;
    last_ = last;
  }

  void now(Step row, const NodeRun& nodes, Code* codes) const override {
    fetch(words_, nodes, codes);
    resolve(codes, nodes, kChanging,
            [&](Offset at) { codes[at] = log_->before(nodes[at], log_->after(nodes[at], row)); });
  }

  void look_ahead(Step row, const NodeRun& nodes, const Outlook& out) const override {
    fetch(words_, nodes, out.now);
    fetch(targets_, nodes, out.next);
    vectorized([out, size = nodes.size] {
      for (Offset at = 0; at < size; ++at) {
        out.recorded[at] = static_cast<std::uint8_t>(out.next[at] > kLabel);
        out.next[at] = static_cast<Code>((out.next[at] & kLabel) - 1);
      }
    });
    resolve(out.now, nodes, kUpcoming, [&](Offset at) {
      const Record* coming = log_->after(nodes[at], row);
      const Record* later = log_->after(nodes[at], row + horizon_);
      out.now[at] = log_->before(nodes[at], coming);
      out.next[at] = log_->before(nodes[at], later);
      out.recorded[at] = static_cast<std::uint8_t>(coming != later);
    });
    if (!log_->has_target(row + horizon_)) std::fill_n(out.next, nodes.size, kUnknown);
  }

 private:
  static constexpr Code kLabel = (1 << 11) - 1;  // the bits that hold a code plus one
  static constexpr Code kChanging = 1 << 11;     // the label changes within the prepared rows
  static constexpr Code kUpcoming = 1 << 12;     // the label or the target does
  static constexpr Code kRecorded = 1 << 11;     // of a target that was not carried forward

  void fetch(const Buffer<Code>& from, const NodeRun& nodes, Code* words) const {
    if (!cached_) {
      std::fill_n(words, nodes.size, kChanging | kUpcoming);
    } else if (nodes.listed == nullptr) {
      std::copy_n(&from[nodes.first], nodes.size, words);
    } else {
      for (Offset at = 0; at < nodes.size; ++at) words[at] = from[nodes.listed[at]];
    }
  }

  // Turns words into codes, and then calls search(at) for each word with the flag.
  template <class Search>
  void resolve(Code* words, const NodeRun& nodes, Code flag, const Search& search) const {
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
      for (Offset at = 0; at < size; ++at) words[at] = static_cast<Code>((words[at] & kLabel) - 1);
    });
    const std::span<const Node> places(flagged.data(), static_cast<std::size_t>(count));
    for (const Node at : places) prefetch(log_->records_.data() + log_->starts_[nodes[at]]);
    for (const Node at : places) search(at);
  }

  const LabelLog* log_;
  Step horizon_;
  bool cached_;
  Step first_ = -1;
  Step last_ = -1;
  Buffer<Code> words_;
  Buffer<Code> targets_;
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
  const Offsets given = counting_sort(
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
      [from = owner.data(), record = records_.data(), nodes = changed_.reset(records_.size()),
       codes = changed_to_.reset(records_.size())](Offset at, Offset place) {
        nodes[place] = from[at];
        codes[place] = record[at].code;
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

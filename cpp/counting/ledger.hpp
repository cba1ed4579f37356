// One thread's sums for one step, in a few flat tables. Only the cells that were touched are read
// out and reset, so a thousand classes cost a small step no more than two do.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

#include "support/sums.hpp"
#include "support/types.hpp"

namespace dynhom {

// python/dynhom/tally.py says what each table holds.
enum Table : std::uint8_t {
  kStaticShare,
  kStaticNodes,
  kCarried,
  kScored,
  kHits,
  kPool,
  kCompatibility,
  kMixing,
  kTables
};

// How a scored node's label relates to its target.
enum Kind : std::uint8_t { kStays, kMoves, kUnlabelled, kKinds };

constexpr Offset table_size(int table, Offset classes) {
  if (table >= kCompatibility) return classes * classes;
  return table >= kScored ? classes * kKinds : 1;
}

// Cells of one table over many steps; key is row * table_size + cell.
struct Cells {
  std::vector<Offset> key;
  std::vector<double> value;
};

template <class Sum>
class SparseSums {
 public:
  void allocate(Offset size) {
    // calloc maps zeros lazily, and most of a large table is never touched.
    sums_.reset(
        static_cast<Sum*>(std::calloc(static_cast<std::size_t>(size + kGroup), sizeof(Sum))));
    if (!sums_) throw std::bad_alloc();
    touched_.resize(static_cast<std::size_t>(ceil_div(size, kGroup)));
  }

  Sum& operator[](Offset cell) {
    touched_[cell >> kGroupBits] = Flag::kSet;
    return sums_.get()[cell];
  }

  // Calls take(cell, sum) in order of cell, and resets.
  template <class Take>
  void drain(const Take& take) {
    const std::string_view flags(reinterpret_cast<const char*>(touched_.data()), touched_.size());
    for (auto group = flags.find('\1'); group != std::string_view::npos;
         group = flags.find('\1', group)) {
      touched_[group] = Flag::kClear;
      for (Offset cell = static_cast<Offset>(group) * kGroup, end = cell + kGroup; cell < end;
           ++cell) {
        const Sum sum = std::exchange(sums_.get()[cell], Sum{});
        if (!sum.empty()) take(cell, sum);
      }
    }
  }

 private:
  static constexpr int kGroupBits = 2;
  static constexpr Offset kGroup = 1 << kGroupBits;  // cells that share a flag, and a cache line
  enum class Flag : std::uint8_t { kClear, kSet };

  struct Free {
    void operator()(Sum* sums) const { std::free(sums); }
  };

  std::unique_ptr<Sum, Free> sums_;
  std::vector<Flag> touched_;
};

class Ledger {
 public:
  // With `pooled`, the tables of hits and compatibility hold weights; otherwise shares.
  Ledger(Offset classes, bool pooled, bool weighted) : classes_(classes), pooled_(pooled) {
    for (int table = 0; table < kTables; ++table) {
      whole_[table].allocate(table_size(table, classes));
      if (weighted) real_[table].allocate(table_size(table, classes));
    }
  }

  void add(Table table, Offset cell, std::uint64_t amount) { whole_[table][cell].add(amount); }
  void add(Table table, Offset cell, double amount) { real_[table][cell].add(amount); }
  void add(Table table, Offset cell, const WeightSum& sum) { real_[table][cell].merge(sum); }

  void add(Table table, Offset cell, std::uint64_t amount, Offset times) {
    whole_[table][cell].add(amount, times);
  }

  void absorb(Ledger& other) {
    for (int table = 0; table < kTables; ++table) {
      other.whole_[table].drain(
          [&](Offset cell, const WideSum& sum) { whole_[table][cell].merge(sum); });
      other.real_[table].drain(
          [&](Offset cell, const WeightSum& sum) { real_[table][cell].merge(sum); });
    }
  }

  void close(Step row, std::array<Cells, kTables>& out) {
    for (int table = 0; table < kTables; ++table) {
      const bool shares =
          table == kStaticShare || (!pooled_ && (table == kHits || table == kCompatibility));
      const auto emit = [&cells = out[table], first = row * table_size(table, classes_),
                         unit = shares ? kShareUnit : 1.0](Offset cell, const auto& sum) {
        const double value = sum.value() * unit;
        if (value == 0) return;
        cells.key.push_back(first + cell);
        cells.value.push_back(value);
      };
      whole_[table].drain(emit);
      real_[table].drain(emit);
    }
  }

 private:
  Offset classes_;
  bool pooled_;
  std::array<SparseSums<WideSum>, kTables> whole_;
  std::array<SparseSums<WeightSum>, kTables> real_;
};

}  // namespace dynhom

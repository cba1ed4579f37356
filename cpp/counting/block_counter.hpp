// Counts the labels around each receiver of a block, and scores the receivers.
// Two classes get a counter each. More classes get three counters in all (every labelled
// neighbour, those like the node, those like its target) and a second pass over the half-edges for
// the matrices, so the cost does not grow with the number of classes.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "counting/ledger.hpp"
#include "counting/scoring.hpp"
#include "edges/neighborhoods.hpp"
#include "labels/labels.hpp"
#include "support/team.hpp"

namespace dynhom {

using Tally = std::array<Cells, kTables>;

class BlockCounter {
 public:
  BlockCounter(int workers, const Scoring& scoring, const LabelReader& reader, Offset classes,
               bool weighted);
  BlockCounter(const BlockCounter&) = delete;
  BlockCounter& operator=(const BlockCounter&) = delete;
  ~BlockCounter();

  void count(const Team& team, Step row, const Block& block);

  // Collects what the team's threads counted since they last closed a row.
  void close(const Team& team, Step row);

  // The cells of every closed row.
  Tally finish();

 private:
  struct Worker;

  template <class Counter, class Add>
  const Counter* accumulate(const Team& team, Step row, const Block& block, const Add& add);
  template <class Counter>
  void count_two(const Team& team, Step row, const Block& block);
  void weigh_two(const Team& team, Step row, const Block& block);
  template <class Counter>
  void count_many(const Team& team, Step row, const Block& block);
  Worker& worker(int index);

  const Scoring* scoring_;
  const LabelReader* reader_;
  Offset classes_;
  bool weighted_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace dynhom

// Sorts text seven bytes at a time, as integers, so that comparisons never chase a pointer.
// Sampled splitters deal the rows into buckets that fit the cache, and threads sort those.
#include "input/texts.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace dynhom {
namespace {

constexpr std::size_t kWordBytes = 7;
constexpr Offset kBucketRows = 4096;
constexpr Offset kGrain = 1 << 16;

struct Item {
  std::uint64_t word;
  std::int32_t row;
};

struct Run {
  Offset begin, end;
  std::size_t depth;
};

// Seven bytes from `depth`, then how many of them exist.
std::uint64_t word_at(std::string_view text, std::size_t depth) {
  const std::size_t count = std::min(kWordBytes, text.size() - std::min(depth, text.size()));
  std::uint64_t word = count;
  for (std::size_t at = 0; at < count; ++at) {
    word |= std::uint64_t{static_cast<std::uint8_t>(text[depth + at])} << (56 - (8 * at));
  }
  return word;
}

std::size_t shared_prefix(const Texts<Offset>& texts) {
  std::string_view prefix = texts[0];
  for (Offset row = 1; row < texts.size() && !prefix.empty(); ++row) {
    prefix = {prefix.begin(), std::ranges::mismatch(prefix, texts[row]).in1};
  }
  return prefix.size();
}

void sort_run(const Texts<Offset>& texts, Item* items, Run whole) {
  std::vector<Run> pending{whole};
  while (!pending.empty()) {
    const Run run = pending.back();
    pending.pop_back();
    std::ranges::sort(items + run.begin, items + run.end, {}, &Item::word);
    for (Offset begin = run.begin, end = begin; begin < run.end; begin = end) {
      while (end < run.end && items[end].word == items[begin].word) ++end;
      if (end - begin == 1 || (items[begin].word & 0xFF) < kWordBytes) continue;
      for (Offset at = begin; at < end; ++at) {
        items[at].word = word_at(texts[items[at].row], run.depth + kWordBytes);
      }
      pending.push_back({begin, end, run.depth + kWordBytes});
    }
  }
}

}  // namespace

Buffer<std::int32_t> text_order(const Texts<Offset>& texts, const Team& team) {
  const Offset rows = texts.size();
  require(rows <= kMaxNodes, "too many ids");
  Buffer<std::int32_t> order(rows);
  if (rows == 0) return order;
  const std::size_t depth = shared_prefix(texts);

  Offset buckets = 1;
  while (buckets * kBucketRows < rows) buckets *= 2;
  std::vector<std::uint64_t> splitters(buckets);
  for (Offset at = 0; at < buckets; ++at)
    splitters[at] = word_at(texts[at * rows / buckets], depth);
  std::ranges::sort(splitters);

  const Buffer<std::int32_t> bucket_of(rows);
  team.ranges(rows, kGrain, [&](Offset begin, Offset end, int) {
    for (Offset row = begin; row < end; ++row) {
      const std::uint64_t word = word_at(texts[row], depth);
      Offset bucket = 0;
      for (Offset half = buckets / 2; half > 0; half /= 2) {
        bucket += splitters[bucket + half] <= word ? half : 0;
      }
      bucket_of[row] = static_cast<std::int32_t>(bucket);
    }
  });
  std::vector<Offset> starts(buckets + 1);
  for (const std::int32_t bucket : bucket_of) ++starts[bucket + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const Buffer<Item> items(rows);
  std::vector<Offset> next = starts;
  team.solo(team.leader()).ranges(rows, kGrain, [&](Offset begin, Offset end, int) {
    for (Offset row = begin; row < end; ++row) {
      items[next[bucket_of[row]]++] = {word_at(texts[row], depth), static_cast<std::int32_t>(row)};
    }
  });
  team.each(buckets, [&](Offset bucket, int) {
    sort_run(texts, items.data(), {starts[bucket], starts[bucket + 1], depth});
    for (Offset at = starts[bucket]; at < starts[bucket + 1]; ++at) order[at] = items[at].row;
  });
  return order;
}

}  // namespace dynhom

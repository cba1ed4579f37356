// Splits items into buckets in one pass, with no histogram: each thread appends to a page of its
// own for each bucket, and takes another from a shared pool when that fills.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <span>
#include <vector>

#include "support/buffer.hpp"
#include "support/counting_sort.hpp"
#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

template <class Item>
class Buckets {
  static constexpr Offset kPage = std::bit_ceil(1024 / sizeof(Item));
  static constexpr Offset kPagesAtOnce = 32;

 public:
  class alignas(64) Writer {
   public:
    // Appends item_of(at) to bucket_of(at), for each `at` below `size`.
    template <class BucketOf, class ItemOf>
    void append(Offset size, BucketOf bucket_of, ItemOf item_of) {
      Offset* next = next_.data();
      Item* pool = owner_->pool_.data();
      for (Offset at = 0; at < size; ++at) {
        const auto bucket = static_cast<Node>(bucket_of(at));
        Offset place = next[bucket];
        if ((place & (kPage - 1)) == 0) [[unlikely]] {
          place = open_page(bucket);
        }
        pool[place] = item_of(at);
        next[bucket] = place + 1;
      }
    }

   private:
    friend Buckets;

    Offset open_page(Node bucket) {
      if (page_ % kPagesAtOnce == 0) page_ = owner_->taken_.fetch_add(kPagesAtOnce);
      owner_->pages_[page_] = {bucket, kPage};
      // Stores that miss the cache would stall one by one.
      for (Offset at = 0; at < kPage; at += 64 / sizeof(Item))
        prefetch(&owner_->pool_[(page_ * kPage) + at]);
      return page_++ * kPage;
    }

    void close() {
      for (const Offset place : next_) {
        if (place % kPage != 0) owner_->pages_[place / kPage].size = place % kPage;
      }
      for (; page_ % kPagesAtOnce != 0; ++page_)
        owner_->pages_[page_] = {static_cast<Node>(next_.size()), 0};
    }

    Buckets* owner_ = nullptr;
    std::vector<Offset> next_;  // by bucket
    Offset page_ = 0;
  };

  // Until close(), the team's threads may append `most` items in all.
  void open(const Team& team, Offset buckets, Offset most) {
    const Offset pages = most == 0 ? 0 : (most / kPage) + (team.size() * (buckets + kPagesAtOnce));
    pool_.reset(pages * kPage);
    pages_.reset(pages);
    taken_ = 0;
    leader_ = team.leader();
    writers_.resize(static_cast<std::size_t>(team.size()));
    for (Writer& writer : writers_) {
      writer.owner_ = this;
      writer.next_.assign(static_cast<std::size_t>(buckets), 0);
      writer.page_ = 0;
    }
  }

  Writer& writer(int worker) { return writers_[worker - leader_]; }

  void close(const Team& team) {
    for (Writer& writer : writers_) writer.close();
    const Offset buckets = std::ssize(writers_[0].next_);
    order_.reset(taken_);
    sizes_.assign(static_cast<std::size_t>(buckets + 1), 0);
    starts_ = counting_sort(
        team.solo(leader_), taken_, buckets + 1,
        [this](Offset page) { return pages_[page].bucket; },
        [this](Offset page, Offset place) {
          order_[place] = page;
          sizes_[pages_[page].bucket] += pages_[page].size;
        });
  }

  [[nodiscard]] Offset size(Offset bucket) const { return sizes_[bucket]; }
  [[nodiscard]] Offset pages(Offset bucket) const { return starts_[bucket + 1] - starts_[bucket]; }

  [[nodiscard]] std::span<const Item> page(Offset bucket, Offset nth) const {
    const Offset page = order_[starts_[bucket] + nth];
    return {&pool_[page * kPage], pages_[page].size};
  }

  // Calls visit(items) for some of a bucket's pages, and fetches those that follow meanwhile.
  template <class Visit>
  void for_each_page(Offset bucket, Offset begin, Offset end, const Visit& visit) const {
    for (Offset nth = begin; nth < end; ++nth) {
      const Offset ahead = order_[std::min(starts_[bucket] + nth + 2, starts_[bucket + 1] - 1)];
      for (Offset at = 0; at < pages_[ahead].size; at += 64 / sizeof(Item))
        prefetch(&pool_[(ahead * kPage) + at]);
      visit(page(bucket, nth));
    }
  }

  void copy(Offset bucket, Buffer<Item>& into) const {
    Item* out = into.reset(size(bucket));
    for_each_page(bucket, 0, pages(bucket),
                  [&](std::span<const Item> items) { out = std::ranges::copy(items, out).out; });
  }

  // Gives a bucket other items, no more than it had.
  void replace(Offset bucket, std::span<const Item> items) {
    sizes_[bucket] = std::ssize(items);
    for (Offset nth = starts_[bucket]; nth < starts_[bucket + 1]; ++nth) {
      Node& size = pages_[order_[nth]].size;
      size = static_cast<Node>(std::min<std::size_t>(size, items.size()));
      std::ranges::copy(items.first(size), &pool_[order_[nth] * kPage]);
      items = items.subspan(size);
    }
  }

 private:
  struct Page {
    Node bucket;
    Node size;
  };

  int leader_ = 0;
  Buffer<Item> pool_;
  Buffer<Page> pages_;
  std::atomic<Offset> taken_ = 0;
  std::vector<Writer> writers_;
  Buffer<Offset> order_;
  Offsets starts_;
  std::vector<Offset> sizes_;
};

}  // namespace dynhom

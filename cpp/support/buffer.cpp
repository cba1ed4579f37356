#include "support/buffer.hpp"

#include <array>
#include <atomic>
#include <cstddef>
#include <limits>
#include <new>

// AddressSanitizer guards only what `new` hands out.
#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
#include <sys/mman.h>
#define DYNHOM_HUGE_PAGES
#endif

namespace dynhom {
namespace {

constexpr std::align_val_t kCacheLine{64};

#ifdef DYNHOM_HUGE_PAGES
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kMostKept = std::size_t{256} << 20;

// Freed mappings, each of which starts with its own size. There is no lock, which a fork could
// copy while it is held.
std::array<std::atomic<std::size_t*>, 32> kept{};
std::atomic<std::size_t> kept_bytes = 0;
std::atomic<int> recyclers = 0;

std::size_t* take(std::atomic<std::size_t*>& place) {
  std::size_t* mapping = place.exchange(nullptr);
  if (mapping != nullptr) kept_bytes -= *mapping;
  return mapping;
}

void keep_or_unmap(void* memory, std::size_t bytes) {
  auto* mapping = static_cast<std::size_t*>(memory);
  if (recyclers > 0 && kept_bytes + bytes <= kMostKept) {
    *mapping = bytes;
    kept_bytes += bytes;
    for (auto& place : kept) {
      std::size_t* vacant = nullptr;
      if (place.compare_exchange_strong(vacant, mapping)) return;
    }
    kept_bytes -= bytes;
  }
  munmap(memory, bytes);
}

Memory map_huge(std::size_t bytes) {
  for (auto& place : kept) {
    std::size_t* mapping = take(place);
    if (mapping == nullptr) continue;
    if (bytes <= *mapping && *mapping <= bytes + (bytes / 4)) return {mapping, Release{*mapping}};
    keep_or_unmap(mapping, *mapping);
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, Release{bytes}};
}
#endif

}  // namespace

Memory allocate(Offset count, std::size_t item_size) {
  constexpr std::size_t kLargest = std::numeric_limits<std::size_t>::max() / 4;
  if (static_cast<std::size_t>(count) > kLargest / item_size) throw std::bad_alloc();
  const std::size_t bytes = static_cast<std::size_t>(count) * item_size;
#ifdef DYNHOM_HUGE_PAGES
  if (bytes >= kHugePage / 2) return map_huge((bytes + kHugePage - 1) / kHugePage * kHugePage);
#endif
  return {::operator new(bytes, kCacheLine), Release{bytes}};
}

void Release::operator()(void* memory) const noexcept {
#ifdef DYNHOM_HUGE_PAGES
  if (bytes >= kHugePage) {
    keep_or_unmap(memory, bytes);
    return;
  }
#endif
  ::operator delete(memory, kCacheLine);
}

void recycle_buffers([[maybe_unused]] bool on) {
#ifdef DYNHOM_HUGE_PAGES
  recyclers += on ? 1 : -1;
  if (recyclers > 0) return;
  for (auto& place : kept) {
    if (std::size_t* mapping = take(place); mapping != nullptr) munmap(mapping, *mapping);
  }
#endif
}

}  // namespace dynhom

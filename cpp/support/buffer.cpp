#include "support/buffer.hpp"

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
[[maybe_unused]] constexpr std::size_t kHugePage = std::size_t{2} << 20;

}  // namespace

Memory allocate(Offset count, std::size_t item_size) {
  constexpr std::size_t kLargest = std::numeric_limits<std::size_t>::max() / 4;
  if (static_cast<std::size_t>(count) > kLargest / item_size) throw std::bad_alloc();
  std::size_t bytes = static_cast<std::size_t>(count) * item_size;
#ifdef DYNHOM_HUGE_PAGES
  if (bytes >= kHugePage) {
    bytes = (bytes + kHugePage - 1) / kHugePage * kHugePage;
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    madvise(memory, bytes, MADV_HUGEPAGE);
    return {memory, Release{bytes}};
  }
#endif
  return {::operator new(bytes, kCacheLine), Release{bytes}};
}

void Release::operator()(void* memory) const noexcept {
#ifdef DYNHOM_HUGE_PAGES
  if (bytes >= kHugePage) {
    munmap(memory, bytes);
    return;
  }
#endif
  ::operator delete(memory, kCacheLine);
}

}  // namespace dynhom

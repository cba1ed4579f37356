// Move-only storage that is never zeroed, so that its first writer pays for it, in parallel.
// Large buffers ask for huge pages: page faults would otherwise cost more than the kernels.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/types.hpp"

namespace dynhom {

struct Release {
  std::size_t bytes = 0;
  void operator()(void* memory) const noexcept;
};

using Memory = std::unique_ptr<void, Release>;

Memory allocate(Offset count, std::size_t item_size);

// Between a call with true and its match with false, large buffers that are freed are kept for
// reuse. A loop over steps would otherwise have the system zero the same amounts again and again.
void recycle_buffers(bool on);

template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(Offset size) { reset(size); }

  // Makes room for `size` items. What the buffer held is lost if it has to grow.
  T* reset(Offset size) {
    if (!memory_ || size > capacity_) {
      const Offset capacity = memory_ ? size + (size / 4) : size;
      memory_.reset();
      memory_ = allocate(capacity, sizeof(T));
      capacity_ = capacity;
    }
    size_ = size;
    return data();
  }

  void truncate(Offset size) { size_ = size; }
  [[nodiscard]] Offset size() const { return size_; }
  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size_; }
  [[nodiscard]] std::span<T> span() const { return {data(), static_cast<std::size_t>(size_)}; }
  T& operator[](Offset at) const { return data()[at]; }

 private:
  Memory memory_;
  Offset size_ = 0;
  Offset capacity_ = 0;
};

// Lets a vector that may be large have the same memory.
template <class T>
struct Allocator {
  using value_type = T;
  static constexpr std::size_t kHeader = 64;  // holds the Release

  Allocator() = default;
  template <class Other>
  explicit Allocator(const Allocator<Other>& /*other*/) {}
  bool operator==(const Allocator&) const = default;

  T* allocate(std::size_t count) {
    Memory memory = dynhom::allocate(static_cast<Offset>(count + (kHeader / sizeof(T))), sizeof(T));
    new (memory.get()) Release(memory.get_deleter());
    return static_cast<T*>(memory.release()) + (kHeader / sizeof(T));
  }

  void deallocate(T* items, std::size_t /*count*/) noexcept {
    void* memory = items - (kHeader / sizeof(T));
    const Release release = *static_cast<Release*>(memory);
    release(memory);
  }
};

using Offsets = std::vector<Offset, Allocator<Offset>>;

}  // namespace dynhom

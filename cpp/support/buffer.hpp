// Storage that vector loops can read in whole registers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>
#include <vector>

namespace hisisso {

using Index = std::int64_t;

constexpr Index ceil_div(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

// Lengths are multiples of the widest register at any level, so that every row takes the same
// instructions and layouts do not depend on the level.
template <class T>
constexpr Index kPadding = 64 / sizeof(T);

template <class T>
struct CacheLineAllocator {
  using value_type = T;
  CacheLineAllocator() = default;
  template <class U>
  CacheLineAllocator(const CacheLineAllocator<U>&) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{64}));
  }
  void deallocate(T* pointer, std::size_t) { ::operator delete(pointer, std::align_val_t{64}); }
  bool operator==(const CacheLineAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, CacheLineAllocator<T>>;

// Zeroed by calloc and then left untouched, so that the pages of a large grid are first met by the
// threads that fill it.
template <class T>
struct ZeroedAllocator {
  using value_type = T;
  ZeroedAllocator() = default;
  template <class U>
  ZeroedAllocator(const ZeroedAllocator<U>&) {}
  T* allocate(std::size_t count) {
    auto* block = static_cast<unsigned char*>(std::calloc(count * sizeof(T) + 64, 1));
    if (!block) throw std::bad_alloc();
    const auto shift =
        static_cast<unsigned char>(64 - reinterpret_cast<std::uintptr_t>(block) % 64);
    block[shift - 1] = shift;
    return reinterpret_cast<T*>(block + shift);
  }
  void deallocate(T* pointer, std::size_t) {
    auto* aligned = reinterpret_cast<unsigned char*>(pointer);
    std::free(aligned - aligned[-1]);
  }
  template <class U>
  void construct(U*) {}
  bool operator==(const ZeroedAllocator&) const = default;
};

// Rows of equal, padded length, which start as zeros.
template <class T>
class Grid {
 public:
  Grid() = default;
  Grid(Index rows, Index length)
      : rows_(rows), stride_(round_up(length, kPadding<T>)), data_(rows * stride_) {}
  Index rows() const { return rows_; }
  Index stride() const { return stride_; }
  T* operator[](Index row) { return data_.data() + row * stride_; }
  const T* operator[](Index row) const { return data_.data() + row * stride_; }

 private:
  Index rows_ = 0, stride_ = 0;
  std::vector<T, ZeroedAllocator<T>> data_;
};

// A caller's row-major matrix.
struct MatrixView {
  const double* data = nullptr;
  Index rows = 0, length = 0;
  const double* operator[](Index row) const { return data + row * length; }
};

}  // namespace hisisso

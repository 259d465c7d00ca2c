// One vector register of the level being compiled, on Eigen's packet layer.
#pragma once

#include <Eigen/Core>
#include <type_traits>
#include <utility>

#include "support/buffer.hpp"

namespace hisisso {

namespace packet = Eigen::internal;

#if defined(EIGEN_VECTORIZE_AVX512) || defined(EIGEN_VECTORIZE_NEON)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

// Inlines all that a function calls, lambdas too.
#ifdef __GNUC__
#define HISISSO_FLATTEN [[gnu::flatten]]
#else
#define HISISSO_FLATTEN
#endif

template <class T>
struct Pack {
  using Raw = typename packet::packet_traits<T>::type;
  static constexpr Index kWidth = packet::packet_traits<T>::size;
  Raw raw;

  Pack() = default;
  Pack(Raw value) : raw(value) {}
  Pack(T value) : raw(packet::pset1<Raw>(value)) {}
  static Pack load(const T* from) { return packet::ploadu<Raw>(from); }
  // 0, 1, 2...
  static Pack ramp() { return packet::plset<Raw>(T(0)); }
  void store(T* to) const { packet::pstoreu(to, raw); }

  friend Pack operator+(Pack a, Pack b) { return packet::padd(a.raw, b.raw); }
  friend Pack operator-(Pack a, Pack b) { return packet::psub(a.raw, b.raw); }
  friend Pack operator*(Pack a, Pack b) { return packet::pmul(a.raw, b.raw); }
  friend Pack operator/(Pack a, Pack b) { return packet::pdiv(a.raw, b.raw); }
  friend Pack operator-(Pack a) { return packet::pnegate(a.raw); }
  friend Pack mul_add(Pack a, Pack b, Pack c) { return packet::pmadd(a.raw, b.raw, c.raw); }
  friend Pack mul_sub(Pack a, Pack b, Pack c) { return packet::pmsub(a.raw, b.raw, c.raw); }
  // c - a b
  friend Pack sub_mul(Pack a, Pack b, Pack c) { return packet::pnmadd(a.raw, b.raw, c.raw); }
  friend Pack min(Pack a, Pack b) { return packet::pmin(a.raw, b.raw); }
  friend Pack max(Pack a, Pack b) { return packet::pmax(a.raw, b.raw); }
  friend Pack abs(Pack a) { return packet::pabs(a.raw); }
  friend Pack sqrt(Pack a) { return packet::psqrt(a.raw); }

  // Comparisons give masks, for `select`, `any` and the bitwise operators.
  friend Pack operator<(Pack a, Pack b) { return packet::pcmp_lt(a.raw, b.raw); }
  friend Pack operator<=(Pack a, Pack b) { return packet::pcmp_le(a.raw, b.raw); }
  friend Pack operator&(Pack a, Pack b) { return packet::pand(a.raw, b.raw); }
  friend Pack operator|(Pack a, Pack b) { return packet::por(a.raw, b.raw); }
  friend Pack select(Pack mask, Pack a, Pack b) { return packet::pselect(mask.raw, a.raw, b.raw); }
  friend bool any(Pack mask) { return packet::predux_any(mask.raw); }

  friend T sum(Pack a) { return packet::predux(a.raw); }
  friend T smallest(Pack a) { return packet::predux_min(a.raw); }
  friend T largest(Pack a) { return packet::predux_max(a.raw); }
};

using Doubles = Pack<double>;
using Floats = Pack<float>;

// Calls body(0) ... body(Count - 1) with constants, which keeps small arrays in registers.
template <int Count, class Body>
EIGEN_ALWAYS_INLINE void unroll(Body&& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (body(std::integral_constant<int, I>{}), ...);
  }(std::make_integer_sequence<int, Count>{});
}

// Several registers that take the same steps.
template <class T, int Count>
struct Bundle {
  using P = Pack<T>;
  using In = const Bundle&;
  P packs[Count];

  Bundle() = default;
  // GCC would copy the whole in halves of registers, which stalls every load that follows.
  EIGEN_ALWAYS_INLINE Bundle(In other) { *this = other; }
  EIGEN_ALWAYS_INLINE Bundle& operator=(In other) {
    unroll<Count>([&](int i) { packs[i].raw = other.packs[i].raw; });
    return *this;
  }
  EIGEN_ALWAYS_INLINE Bundle(P pack) {
    *this = of([&](int) { return pack; });
  }
  EIGEN_ALWAYS_INLINE Bundle(T value) : Bundle(P(value)) {}
  template <class Term>
  EIGEN_ALWAYS_INLINE static Bundle of(Term term) {
    Bundle result;
    unroll<Count>([&](int i) { result.packs[i].raw = P(term(i)).raw; });
    return result;
  }
  P operator[](int i) const { return packs[i].raw; }

  // clang-format off
  friend Bundle operator+(In a, In b) { return of([&](int i) { return a[i] + b[i]; }); }
  friend Bundle operator-(In a, In b) { return of([&](int i) { return a[i] - b[i]; }); }
  friend Bundle operator*(In a, In b) { return of([&](int i) { return a[i] * b[i]; }); }
  friend Bundle operator/(In a, In b) { return of([&](int i) { return a[i] / b[i]; }); }
  friend Bundle operator<(In a, In b) { return of([&](int i) { return a[i] < b[i]; }); }
  friend Bundle operator&(In a, In b) { return of([&](int i) { return a[i] & b[i]; }); }
  friend Bundle min(In a, In b) { return of([&](int i) { return min(a[i], b[i]); }); }
  friend Bundle max(In a, In b) { return of([&](int i) { return max(a[i], b[i]); }); }
  friend Bundle abs(In a) { return of([&](int i) { return abs(a[i]); }); }
  friend Bundle sqrt(In a) { return of([&](int i) { return sqrt(a[i]); }); }
  friend Bundle mul_add(In a, In b, In c) { return of([&](int i) { return mul_add(a[i], b[i], c[i]); }); }
  friend Bundle sub_mul(In a, In b, In c) { return of([&](int i) { return sub_mul(a[i], b[i], c[i]); }); }
  // clang-format on
};

// The sum of term(i) over the registers of a padded length, on four independent chains.
template <class T, class Term>
EIGEN_ALWAYS_INLINE T sum_over(Index length, Term&& term) {
  constexpr Index kWidth = Pack<T>::kWidth;
  Pack<T> chains[4] = {T(0), T(0), T(0), T(0)};
  Index i = 0;
  for (; i + 4 * kWidth <= length; i += 4 * kWidth) {
    unroll<4>([&](auto k) { chains[k] = chains[k] + term(i + k * kWidth); });
  }
  for (; i < length; i += kWidth) chains[0] = chains[0] + term(i);
  return sum((chains[0] + chains[1]) + (chains[2] + chains[3]));
}

template <class T>
T dot(const T* a, const T* b, Index length) {
  return sum_over<T>(length, [&](Index i) { return Pack<T>::load(a + i) * Pack<T>::load(b + i); });
}

// out = term(i), register by register.
template <class T, class Term>
EIGEN_ALWAYS_INLINE void fill(T* out, Index length, Term&& term) {
  for (Index i = 0; i < length; i += Pack<T>::kWidth) term(i).store(out + i);
}

// y += factor x
template <class T>
void add_scaled(T* y, T factor, const T* x, Index length) {
  using P = Pack<T>;
  fill(y, length, [&](Index i) { return mul_add(P(factor), P::load(x + i), P::load(y + i)); });
}

template <class T>
void scale(T* x, T factor, Index length) {
  fill(x, length, [&](Index i) { return Pack<T>::load(x + i) * factor; });
}

// Treats subnormal numbers as zero while in scope: on many x86 cores they are a hundred times
// slower.
class FlushSubnormals {
#ifdef EIGEN_VECTORIZE_SSE
 public:
  FlushSubnormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | 0x8040); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#endif
};

}  // namespace hisisso

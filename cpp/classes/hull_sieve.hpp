// The hot loop of the classic search in the plane: rules out, in float32, pairs of descriptors in
// which too many rows lie in another class's hull.
//
// Any polygon with a class's rows for corners lies within its hull. One is grown outwards, by the
// farthest row beyond each edge, until it holds enough. A row counts only if it is deeper inside
// than rounding can explain.
#pragma once

#include "classes/groups.hpp"

namespace hisisso {

// Descriptors in float32, with each class padded to whole blocks by repeats of its first row.
struct RoundedColumns {
  RoundedColumns(const Groups& groups, const Grid<double>& gathered);

  std::vector<std::vector<Group>> tasks;
  Grid<float> values;
  std::vector<float> magnitudes;
  Buffer<float> weights;
  Buffer<float> places;  // each row's in its class, as bits
};

// One thread's.
class HullSieve {
 public:
  explicit HullSieve(const RoundedColumns& columns);
  // Whether the rows in other classes' hulls surely weigh more than `enough`.
  bool exceeds(Index first, Index second, double enough);

 private:
  static constexpr int kRounds = 4, kMostCorners = 4 << kRounds;
  struct Corner {
    float x, y;
    bool settled;  // no row lies beyond the edge to the next corner
  };
  struct Outline {
    const Group* hosts;
    std::span<const Group> classes;
    int count;
    Corner corners[kMostCorners + 1];  // anticlockwise, and the first again
    float held;
  };

  void farthest(const Group& hosts, const float* a, const float* b, Corner* out) const;
  void start(Outline& outline) const;
  bool grow(Outline& outline) const;
  float weight_held(const Outline& outline) const;

  const RoundedColumns& columns_;
  std::vector<Outline> outlines_;
  const float *x_ = nullptr, *y_ = nullptr;
  float depth_ = 0;
};

}  // namespace hisisso

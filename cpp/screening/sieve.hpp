// Rules out, in float32, the pairs of a tile that cannot reach the selection.
#pragma once

#include <functional>
#include <optional>

#include "expansion/space.hpp"
#include "screening/bounds.hpp"
#include "screening/tiles.hpp"

namespace hisisso {

// How the sieve handles `op`, or nothing if its expressions must each be evaluated.
std::optional<Form> form_of(Op op, bool log_link);

// One thread's sieve.
class Sieve {
 public:
  // Gives the lowest score that a list can still take.
  using Floor = std::function<double(Index list)>;
  // Receives the positions, in the block, of a pair that could not be ruled out.
  using Survivor = std::function<void(Index left, Index right)>;

  Sieve(const Space& space, const Projection& projection, Floor floor);
  void sift(const Tile& tile, const Survivor& survivor);

 private:
  // Operands in float32, each scaled to a largest magnitude of 1 (for sums, to unit length).
  struct Operands {
    std::vector<double> scales;
    Grid<float> facts;  // per task: the length, then for sums each probe's product; by operand
  };

  void choose_rank();
  void convert(int id, bool inverted, bool weighted, float* out, Operands& operands, Index slot);
  void convert_for_sum(const double* values, float* out, Operands& operands, Index slot);
  void pack_lanes(const Tile& tile);
  void pack_stream(const Tile& tile, Index first, Index count);
  void set_ratios(Index panel, Index count);
  void take_sums(Index task, Index panel, Index count);
  void bound_task(Index task, Index panel, Index count);
  void report(const Tile& tile, Index first, Index panel, Index count, const Survivor& survivor);

  const Space& space_;
  const Samples& samples_;
  const Projection& projection_;
  Floor floor_;
  std::optional<ScoreBounds> bounds_;
  Form form_ = Form::Product;
  float sign_ = 1;  // of b in a sum

  Grid<double> scratch_;
  Buffer<double> column_;
  std::vector<Spread> spreads_;
  Grid<float> stream_, panels_;
  Operands streamed_, laned_;
  Buffer<Floats> ratios_, sums_, totals_;
  std::vector<float> floors_;
};

}  // namespace hisisso

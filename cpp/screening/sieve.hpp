// Rules out, in float32, the pairs of a tile that cannot reach the selection.
#pragma once

#include <functional>
#include <optional>

#include "expansion/space.hpp"
#include "screening/gate.hpp"
#include "screening/tiles.hpp"

namespace hisisso {

// How the sieve handles `op`, or nothing if its expressions go to the `Strainer`.
std::optional<Form> form_of(Op op, bool log_link);

// One thread's sieve.
class Sieve {
 public:
  // Receives the positions, in the block, of a pair that could not be ruled out.
  using Survivor = std::function<void(Index left, Index right)>;

  Sieve(const Space& space, Gate& gate);
  void sift(const Tile& tile, const Survivor& survivor);

 private:
  // Operands in float32, each scaled to one largest magnitude (for sums, to unit length).
  struct Operands {
    std::vector<double> scales;
    Grid<float> facts;  // per task: the length, then for sums each probe's product; by operand
  };

  void follow_rank();
  void convert(int id, bool inverted, bool weighted, float* out, Operands& operands, Index slot);
  void convert_for_sum(const double* values, float* out, Operands& operands, Index slot);
  void pack_lanes(const Tile& tile);
  void pack_stream(const Tile& tile, Index first, Index count);
  void set_ratios(Index panel, Index count);
  void sift_panel(Index panel, Index count, Index lanes);
  void take_sums(Index task, Index panel, Index from, Index to);
  template <class Sizes>
  std::pair<Batch, Batch> measure(const Sizes& shape, Index stage, Index task, Index panel,
                                  const int* operands, Batch* sums) const;
  template <class Sizes>
  void rule_out(const Sizes& shape, Index stage, Index panel, Floats in_use);

  const Space& space_;
  const Samples& samples_;
  Gate& gate_;
  Index width_ = 0;  // how many sums a pair has
  Form form_ = Form::Product;
  float sign_ = 1;  // of b in a sum

  Grid<double> scratch_;
  Buffer<double> column_;
  std::vector<Spread> spreads_;
  Grid<float> stream_, panels_;
  Operands streamed_, laned_;
  Tile packed_{};  // whose lanes the panels hold
  // By streamed operand, with a spare one after the group.
  Buffer<Floats> ratios_, hopes_;     // the last are masks of the lanes not ruled out
  std::vector<Buffer<Floats>> sums_;  // for each task
  // The streamed operands that still have a pair in this panel.
  std::array<int, kGroup + kLargestBlock> live_;
  Index lives_ = 0;
};

}  // namespace hisisso

// The space of expressions: the lower rungs stored, the last one only described by blocks.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "expansion/grammar.hpp"
#include "expressions/units.hpp"
#include "fitting/samples.hpp"
#include "support/parallel.hpp"

namespace hisisso {

constexpr int kMaxRung = 15;

struct Primaries {
  MatrixView values;      // features x rows
  MatrixView candidates;  // features x further rows, on which expressions must be defined too
  std::vector<Unit> units;
  std::vector<Bounds> reaches;  // all that each feature may be on new rows
};

enum class Reach { Training, Candidates };

class Space {
 public:
  // Values of stored expressions are kept up to `cache_bytes`, and recomputed beyond that.
  // With `centred`, screening takes out the mean even if the fit has no intercept.
  Space(Samples samples, const Primaries& primaries, Grammar grammar, Index cache_bytes,
        bool centred = false);

  // Whether every rung but the last is stored. Only then can the space be searched.
  bool complete() const { return rung_ > grammar_.rungs(); }
  // How many expressions the next `grow` has to look at.
  double pending() const { return count(pending_); }
  // Stores the next rung. With `sample` positive it looks at only about that many expressions,
  // each standing for others: such a space is for estimates.
  void grow(const Team& team, Index sample = 0);

  const Samples& samples() const { return samples_; }
  const Samples& screened() const { return screened_; }
  const Grammar& grammar() const { return grammar_; }
  Nodes nodes() const { return nodes_; }
  // Everything that can be selected, the stored expressions first.
  const std::vector<Block>& blocks() const { return blocks_; }
  // How many expressions are stored, or would be if the space were not sampled.
  double stored() const;
  double count(std::span<const Block> blocks) const;
  int complexity(const Recipe& recipe) const;
  // Throws unless the recipe refers to this space.
  void check(const Recipe& recipe) const;

  // Room for one thread to compute values in. A result lasts until the next call.
  Grid<double> scratch() const;
  const double* values(int id, Grid<double>& scratch) const;
  const double* values(const Recipe& recipe, Grid<double>& scratch) const;
  Grid<double> values(std::span<const Recipe> recipes) const;
  // Computes the values on only some rows, a padded number of them, into scratch[slot].
  void values_on(std::span<const int> rows, const Recipe& recipe, Grid<double>& scratch,
                 int slot = 0) const;

  // Computes the values into scratch[0] and describes them, but for the unit. Nothing if the
  // expression is banned, undefined or constant.
  std::optional<Node> examine(const Recipe& recipe, Reach reach, Grid<double>& scratch,
                              bool may_be_constant = false) const;
  bool has_candidates() const { return primaries_.stride() > samples_.length(); }

 private:
  Index length(Reach reach) const;
  const double* compute(const Recipe& recipe, Index length, Grid<double>& scratch, int slot) const;
  const double* operand(int id, Index length, Grid<double>& scratch, int slot) const;
  // Of the values, and of their negatives.
  using Digests = std::array<std::uint64_t, 2>;
  Digests digest(const double* values) const;
  void store(std::span<const Recipe> recipes, float stands_for, const Team& team);
  void keep(Node node, const Digests& digests);
  void cache_new_nodes(const Team& team);
  void advance();

  Samples samples_, screened_;
  Grammar grammar_;
  UnitTable units_;
  std::vector<Bounds> reaches_;
  Grid<double> primaries_;
  std::vector<Node> nodes_;
  std::vector<Block> blocks_, pending_;
  int rung_ = 0;  // the rung in `pending_`

  std::deque<Grid<double>> slabs_;
  std::vector<const double*> cached_;  // training values of the first nodes
  Index cache_room_;                   // in nodes
  std::vector<std::uint64_t> multipliers_;
  std::unordered_map<std::uint64_t, int> seen_;
};

}  // namespace hisisso

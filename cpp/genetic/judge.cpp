#include "genetic/judge.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "fitting/levenberg.hpp"
#include "genetic/interpreter.hpp"
#include "support/hash.hpp"
#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr int kProofBoxes = 4;

std::vector<int> tunable(const Genes& genes) {
  std::vector<int> tuned;
  for (int i = 0; i < std::ssize(genes); ++i) {
    if (genes[i].op == Op::Constant || takes_factor(genes[i].op)) tuned.push_back(i);
  }
  return tuned;
}

// Appends the steps of the subtree that ends at `root`, and returns the place of its last one.
int append_steps(const Genes& genes, int root, std::vector<Step>& steps) {
  const Gene& gene = genes[root];
  const int arity = info(gene.op).arity;
  Step step{gene.op, gene.column, -1, gene.value};
  if (arity == 2) step.left = append_steps(genes, root - 1 - genes[root - 1].size, steps);
  if (arity > 0) {
    append_steps(genes, root - 1, steps);
    if (gene.value != 1) append_constant(Op::Mul, gene.value, steps);
    (arity == 2 ? step.right : step.left) = static_cast<int>(steps.size()) - 1;
  }
  steps.push_back(step);
  return static_cast<int>(steps.size()) - 1;
}

}  // namespace

template <class T>
class Judge<T>::Worker {
 public:
  using P = Pack<T>;
  // Below this share of a mean square, differences are rounding.
  static constexpr double kNoise =
      100 * std::numeric_limits<T>::epsilon() * std::numeric_limits<T>::epsilon();

  explicit Worker(const Judge& judge)
      : judge_(judge),
        length_(judge.columns_.stride()),
        interpreter_(judge.columns_),
        values_(length_),
        floor_(kNoise *
               (dot(judge.y_.data(), judge.y_.data(), length_) + judge.mean_ * judge.mean_)) {}

  // No proof is sought for an error that is not below `bar` anyway.
  void measure(Tree& tree, double bar = kUndefined) {
    for (Index first = 0; first < length_; first += kBlockRows) {
      const Index count = std::min(kBlockRows, length_ - first);
      const T* values = interpreter_.forward(tree.genes, first, count, false);
      const T* root = &judge_.root_[first];
      fill(&values_[first], count,
           [=](Index i) { return P::load(values + i) * P::load(root + i); });
    }
    const double error = judge_.options_.linear_scaling ? scaled_error(tree) : plain_error();
    const double penalty = error < bar && !is_proved(tree) ? judge_.options_.penalty : 1;
    tree.error = std::isfinite(error) ? std::max(error * penalty, floor_) : kUndefined;
  }

  // Levenberg-Marquardt on the constants in `tuned`, together with the scaling.
  void tune(Tree& tree, std::span<const int> tuned, int steps) {
    if (tuned.empty()) return;
    Tree trial;
    const auto attempt = [&](const Eigen::VectorXd& step) {
      trial = tree;
      for (std::size_t k = 0; k < tuned.size(); ++k) trial.genes[tuned[k]].value += step[k];
      measure(trial, tree.error);
      const bool lower = trial.error < tree.error;
      if (lower) std::swap(tree, trial);
      return lower;
    };
    tuner_.minimise(tree.error, floor_, steps, 1e-3, [&] { linearise(tree, tuned); }, attempt);
  }

  void round_constants(Tree& tree, double tolerance) {
    std::vector<int> free = tunable(tree.genes);
    const double allowed = tolerance * tree.error;
    for (const int gene : std::vector(free)) {
      const double value = tree.genes[gene].value, nearest = std::round(2 * value) / 2;
      // A factor that only repeats the scale can be anything, so 1 is always worth a try.
      for (const double round : {std::copysign(1.0, value), nearest}) {
        Tree trial = tree;
        trial.genes[gene].value = round;
        std::vector<int> others = free;
        std::erase(others, gene);
        measure(trial);
        tune(trial, others, 12);
        if (trial.error > allowed || trial.error == kUndefined) continue;
        tree = std::move(trial);
        free = std::move(others);
        break;
      }
    }
  }

 private:
  static constexpr double kSettled = std::is_same_v<T, float> ? 3e-4 : 1e-7;

  bool is_proved(const Tree& tree) {
    if (judge_.options_.claims.empty()) return true;
    steps_.clear();
    append_steps(tree.genes, tree.size() - 1, steps_);
    append_constant(Op::Mul, tree.scale, steps_);
    append_constant(Op::Add, tree.offset, steps_);
    const auto met = [&](const Claim& claim) { return proves(steps_, claim, kProofBoxes); };
    return std::ranges::all_of(judge_.options_.claims, met);
  }

  double plain_error() const {
    return sum_over<T>(length_, [&](Index i) {
      const P miss = P::load(&values_[i]) - P::load(&judge_.y_[i]);
      return miss * miss;
    });
  }

  double scaled_error(Tree& tree) {
    const T *root = judge_.root_.data(), *y = judge_.y_.data();
    T* f = values_.data();
    const T mean = dot(f, root, length_);
    add_scaled(f, -mean, root, length_);
    const T variance = dot(f, f, length_);
    if (!std::isfinite(variance)) return kUndefined;
    // Nearly constant values vary by rounding only, and would fit noise. Floats need a wider
    // margin than kConstantRange.
    const bool varies = variance > 1e4 * kNoise * mean * mean + 1e4 * std::numeric_limits<T>::min();
    const T inverse = varies ? 1 / variance : 0, slope = dot(f, y, length_) * inverse;
    tree.scale = slope;
    tree.offset = judge_.mean_ - tree.scale * mean;
    const bool leave_one_out = judge_.options_.leave_one_out;
    return sum_over<T>(length_, [=](Index i) {
      const P centred = P::load(f + i);
      P miss = sub_mul(centred, slope, P::load(y + i));
      if (leave_one_out) miss = miss / max(sub_mul(centred * inverse, centred, T(1)), P(T(1e-3)));
      return miss * miss;
    });
  }

  // The normal equations, in their lower triangle. The scale and offset come last.
  void linearise(const Tree& tree, std::span<const int> tuned) {
    const Index constants = std::ssize(tuned);
    const Index count = constants + 2 * judge_.options_.linear_scaling;
    if (jacobian_.rows() < count + 4)
      jacobian_ = Grid<T>(2 * count + 4, std::min(kBlockRows, length_) + kPadding<T>);
    tuner_.normal.setZero(count, count);
    tuner_.gradient.setZero(count);
    const T slope = static_cast<T>(tree.scale), level = static_cast<T>(tree.offset - judge_.mean_);
    for (Index first = 0; first < length_; first += kBlockRows) {
      const Index rows = std::min(kBlockRows, length_ - first);
      const T *root = &judge_.root_[first], *y = &judge_.y_[first];
      const T* f = interpreter_.forward(tree.genes, first, rows, true);
      T *fitted = jacobian_[constants], *miss = jacobian_[constants + 2],
        *seed = jacobian_[constants + 3];
      fill(fitted, rows,
           [=](Index i) { return mul_add(P::load(f + i), slope, level) * P::load(root + i); });
      std::copy_n(root, rows, jacobian_[constants + 1]);
      fill(miss, rows, [=](Index i) { return P::load(y + i) - P::load(fitted + i); });
      fill(seed, rows, [=](Index i) { return P::load(root + i) * slope; });
      interpreter_.backward(tree.genes, tuned, seed, rows, jacobian_);
      for (Index a = 0; a < count; ++a) {
        tuner_.gradient[a] += dot(jacobian_[a], miss, rows);
        for (Index b = 0; b <= a; ++b) tuner_.normal(a, b) += dot(jacobian_[a], jacobian_[b], rows);
      }
    }
  }

  const Judge& judge_;
  Index length_;
  Interpreter<T> interpreter_;
  Buffer<T> values_;
  double floor_;
  Grid<T> jacobian_;
  std::vector<Step> steps_;
  Levenberg tuner_{kSettled, 10.0 * std::numeric_limits<T>::epsilon()};
};

template <class T>
Judge<T>::Judge(MatrixView columns, std::span<const double> y, std::span<const double> weights,
                JudgeOptions options)
    : columns_(columns.rows, columns.length),
      y_(columns_.stride()),
      root_(columns_.stride()),
      options_(std::move(options)) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (std::ssize(y) != columns.length || weights.size() != y.size() || !(total > 0)) {
    throw std::invalid_argument("the columns, target and weights do not match");
  }
  const auto fits = [&](const Claim& claim) { return std::ssize(claim.ranges) == columns.rows; };
  if (!std::ranges::all_of(options_.claims, fits))
    throw std::invalid_argument("each column needs a range");
  if (options_.linear_scaling) {
    mean_ = std::inner_product(y.begin(), y.end(), weights.begin(), 0.0) / total;
  }
  for (Index i = 0; i < columns_.stride(); ++i) {
    const Index row = i < columns.length ? i : 0;
    for (Index c = 0; c < columns.rows; ++c) columns_[c][i] = static_cast<T>(columns[c][row]);
    root_[i] = static_cast<T>(i == row ? std::sqrt(weights[row] / total) : 0);
    y_[i] = static_cast<T>((y[row] - mean_) * root_[i]);
  }
}

template <class T>
Judge<T>::~Judge() = default;

template <class T>
template <class Action>
void Judge<T>::for_each(std::span<Tree> trees, double cost, const Team& team, Action action) {
  if (std::ssize(workers_) < team.threads) workers_.resize(team.threads);
  const double each = 20 * cost * columns_.stride();
  const Index count = std::ssize(trees),
              chunk = std::clamp<Index>(static_cast<Index>(2e5 / each), 1, 32);
  parallel_for(0, ceil_div(count, chunk), team.sized_for(each * count),
               [&](Index item, int thread) {
                 if (!workers_[thread]) workers_[thread] = std::make_unique<Worker>(*this);
                 [[maybe_unused]] const FlushSubnormals flush;
                 for (Index i = item * chunk; i < std::min(count, (item + 1) * chunk); ++i) {
                   for (const Gene& gene : trees[i].genes) {
                     if (gene.column >= columns_.rows())
                       throw std::invalid_argument("a tree of another table");
                   }
                   workers_[thread]->measure(trees[i]);
                   action(*workers_[thread], i);
                 }
               });
}

template <class T>
void Judge<T>::assess(std::span<Tree> trees, double share, int steps, std::uint64_t seed,
                      const Team& team) {
  for_each(trees, 1 + 4 * share * steps, team, [&](Worker& worker, Index i) {
    if (Random(seed, i).chance(share)) worker.tune(trees[i], tunable(trees[i].genes), steps);
  });
}

template <class T>
void Judge<T>::round_constants(std::span<Tree> trees, double tolerance, const Team& team) {
  for_each(trees, 500, team,
           [&](Worker& worker, Index i) { worker.round_constants(trees[i], tolerance); });
}

template class Judge<float>;
template class Judge<double>;

}  // namespace hisisso

#include "genetic/culling.hpp"

#include <algorithm>
#include <tuple>

#include "support/hash.hpp"

namespace hisisso {
namespace {

// Errors closer than this are one formula, written or tuned in two ways.
constexpr double kSameError = 1e-4;
// After this many pairs in a row without a loser, the front has outgrown the population.
constexpr int kPatience = 300;

struct Entry {
  double error;
  int size, age;
  float order;
  int index, front = 0;
};

std::vector<Entry> entries_of(std::span<const Tree> trees) {
  std::vector<Entry> entries;
  entries.reserve(trees.size());
  for (int i = 0; i < std::ssize(trees); ++i) {
    const Tree& tree = trees[i];
    if (tree.error != kUndefined)
      entries.push_back({tree.error, tree.size(), tree.age, tree.order, i});
  }
  return entries;
}

void keep(std::vector<Tree>& trees, std::span<const Entry> entries, Index count) {
  // While no tree is defined, any will do as parents.
  if (entries.empty()) return trees.resize(std::min<Index>(count, std::ssize(trees)));
  std::vector<Tree> kept;
  kept.reserve(trees.size());
  for (const Entry& entry : entries.first(std::min<Index>(count, std::ssize(entries)))) {
    kept.push_back(std::move(trees[entry.index]));
  }
  trees = std::move(kept);
}

bool no_worse(const Entry& a, const Entry& b) {
  return (a.error <= b.error) & (a.age <= b.age) & (a.size <= b.size) & (a.order <= b.order);
}

bool more_accurate(const Entry& a, const Entry& b) {
  return std::tie(a.error, a.size, a.index) < std::tie(b.error, b.size, b.index);
}

// Sorted by error, without those that repeat a smaller tree's.
std::vector<Entry> distinct(std::vector<Entry> entries) {
  std::ranges::sort(entries, more_accurate);
  std::vector<Entry> kept;
  double leading = -1;
  for (const Entry& entry : entries) {
    if (entry.error > leading * (1 + kSameError)) {
      kept.push_back(entry);
      leading = entry.error;
    } else if (entry.size < kept.back().size) {
      kept.back() = entry;
    }
  }
  return kept;
}

}  // namespace

void cull_by_pairs(std::vector<Tree>& trees, Index count, std::uint64_t seed) {
  std::vector<Entry> entries = entries_of(trees);
  Random random(seed);
  for (int failures = 0; std::ssize(entries) > count;) {
    const int a = random.below(std::ssize(entries)), b = random.below(std::ssize(entries));
    const bool stuck = ++failures > kPatience;
    const bool b_loses =
        stuck ? more_accurate(entries[a], entries[b]) : no_worse(entries[a], entries[b]);
    if (a == b || !b_loses) continue;
    entries[b] = entries.back();
    entries.pop_back();
    if (!stuck) failures = 0;
  }
  keep(trees, entries, count);
}

void cull_by_fronts(std::vector<Tree>& trees, Index count) {
  std::vector<Entry> entries = distinct(entries_of(trees));
  // By rising error, a tree joins the first front all of whose members are larger.
  std::vector<int> smallest;
  for (Entry& entry : entries) {
    const auto front = std::ranges::upper_bound(smallest, entry.size);
    entry.front = static_cast<int>(front - smallest.begin());
    if (front == smallest.end()) {
      smallest.push_back(entry.size);
    } else {
      *front = entry.size;
    }
  }
  std::ranges::stable_sort(entries, {}, &Entry::front);
  keep(trees, entries, count);
}

std::vector<Tree> pareto_front(std::span<const Tree> trees) {
  std::vector<const Tree*> best_of_size;
  for (const Tree& tree : trees) {
    if (std::ssize(best_of_size) <= tree.size()) best_of_size.resize(tree.size() + 1);
    const Tree*& best = best_of_size[tree.size()];
    if (!best || tree.error < best->error) best = &tree;
  }
  std::vector<Tree> front;
  for (const Tree* tree : best_of_size) {
    const double bar = front.empty() ? kUndefined : front.back().error * (1 - kSameError);
    if (tree && tree->error < bar) front.push_back(*tree);
  }
  return front;
}

}  // namespace hisisso

#include "subsets/subspace.hpp"

#include "support/hash.hpp"

namespace hisisso {

SubsetJob::SubsetJob(const Space& space, std::span<const Recipe> recipes,
                     const SubsetOptions& options)
    : space_(space),
      samples_(space.samples()),
      recipes_(recipes.begin(), recipes.end()),
      options_(options),
      best_(options.keep) {
  if (options.keep < 1 || options.dimension < 1 || options.dimension > kMaxDimension) {
    throw std::invalid_argument("no such subsets");
  }
  for (const Recipe& recipe : recipes) complexities_.push_back(space.complexity(recipe));
}

void SubsetJob::store_columns(const Team& team) {
  columns_ = Grid<double>(size(), samples_.length());
  spreads_ = Grid<Spread>(size(), std::ssize(samples_.tasks()));
  std::vector<Grid<double>> rooms(team.threads, space_.scratch());
  parallel_for(
      0, size(), team.sized_for(2.0 * size() * samples_.length()), [&](Index i, int thread) {
        samples_.standardise(space_.values(recipes_[i], rooms[thread]), columns_[i], spreads_[i]);
      });
}

void SubsetJob::offer(const Members& members, double loss) {
  BestList<kWidth>::Entry entry{grade_of(loss)};
  std::uint64_t identity = 0;
  for (int k = 0; k < kMaxDimension; ++k) {
    entry[2 + k] = k < options_.dimension ? members[k] : -1;
    if (k < options_.dimension) entry[1] += complexities_[members[k]];
    identity = combine(identity, entry[2 + k]);
  }
  entry.back() = static_cast<Index>(identity);
  best_.offer(entry);
}

std::vector<Index> SubsetJob::state() {
  std::vector<Index> rows;
  best_.append_to(rows);
  return rows;
}

void SubsetJob::absorb(std::span<const Index> state) {
  for (const auto& entry : BestList<kWidth>::entries_of(state)) best_.offer(entry);
}

std::vector<Finalist> SubsetJob::finalists(std::span<const Index> state) {
  std::vector<Finalist> found;
  for (const auto& entry : BestList<kWidth>::entries_of(state)) {
    Finalist& finalist = found.emplace_back(Finalist{entry[0] * kLossGrid, {}});
    for (int k = kMaxDimension - 1; k >= 0; --k) {
      if (entry[2 + k] >= 0) finalist.members.push_back(entry[2 + k]);
    }
  }
  return found;
}

double choose(Index n, Index k) {
  double ways = n >= k;
  for (Index i = 1; i <= k && ways > 0; ++i) ways = ways * (n - k + i) / i;
  return ways;
}

void unrank(Index rank, int k, Index* members) {
  for (; k > 0; --k) {
    Index member = k == 1 ? rank : k - 1;
    while (choose(member + 1, k) <= rank) ++member;
    rank -= static_cast<Index>(choose(member, k));
    *members++ = member;
  }
}

}  // namespace hisisso

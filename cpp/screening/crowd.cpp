#include "screening/crowd.hpp"

#include <algorithm>

#include "support/simd.hpp"

namespace hisisso {

Crowd::Crowd(const Space& space, std::span<const Recipe> members, double limit)
    : space_(space), scratch_(space.scratch()), limit_(limit * space.screened().tasks().size()) {
  for (const Recipe& recipe : members) members_.push_back(standardised(recipe));
}

Buffer<double> Crowd::standardised(const Recipe& recipe) {
  const Samples& samples = space_.screened();
  Buffer<double> values(samples.length());
  std::vector<Spread> spreads(samples.tasks().size());
  samples.standardise(space_.values(recipe, scratch_), values.data(), spreads.data());
  return values;
}

bool Crowd::admits(const double* standardised) const {
  return std::ranges::none_of(members_, [&](const Buffer<double>& member) {
    return std::abs(dot(member.data(), standardised, std::ssize(member))) > limit_;
  });
}

std::vector<Index> Crowd::admit(std::span<const Recipe> applicants, Index count) {
  std::vector<Index> admitted;
  for (Index i = 0; i < std::ssize(applicants) && std::ssize(admitted) < count; ++i) {
    Buffer<double> values = standardised(applicants[i]);
    if (!admits(values.data())) continue;
    members_.push_back(std::move(values));
    admitted.push_back(i);
  }
  return admitted;
}

}  // namespace hisisso

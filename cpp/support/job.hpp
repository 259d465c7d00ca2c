// A search cut into numbered items. Any split of the items, run in any order on any machines, gives
// the same answer once the states are merged: threads, checkpoints and clusters all rest on this.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "support/parallel.hpp"

namespace hisisso {

class Job {
 public:
  virtual ~Job() = default;
  virtual Index items() const = 0;
  virtual void run(Index begin, Index end, const Team& team) = 0;
  // The best found so far, best first, as rows of `width()` numbers.
  virtual Index width() const = 0;
  virtual std::vector<Index> state() = 0;
  // Takes in the state of an equal job. Taking the same rows twice changes nothing.
  virtual void absorb(std::span<const Index> state) = 0;

 protected:
  void check_range(Index begin, Index end) const {
    if (begin < 0 || end > items()) throw std::out_of_range("no such items");
  }
};

// Losses in [0, 1] are ranked on this grid, so that those equal but for rounding tie.
constexpr double kLossGrid = 0x1p-34;

inline Index grade_of(double loss) { return std::llround(loss / kLossGrid); }

// The first `capacity` entries in lexicographic order, keeping only the first of each identity.
// An entry starts with its grade and its complexity, and ends with its identity.
template <std::size_t Width>
class BestList {
 public:
  using Entry = std::array<Index, Width>;

  explicit BestList(Index capacity) : capacity_(capacity) {
    if (capacity < 0) throw std::invalid_argument("no list is so short");
    if (capacity == 0) bar_ = -1;
  }

  // No entry of a higher grade can be kept. It only falls.
  Index bar() const { return bar_.load(std::memory_order_relaxed); }
  // No larger loss can be kept.
  double loss_bar() const { return (static_cast<double>(bar()) + 1) * kLossGrid; }

  void offer(const Entry& entry) {
    if (entry[0] > bar()) return;
    const std::lock_guard lock(mutex_);
    entries_.push_back(entry);
    if (std::ssize(entries_) > std::max(capacity_, settled_ + capacity_ / 4)) settle();
  }

  void append_to(std::vector<Index>& state) {
    const std::lock_guard lock(mutex_);
    settle();
    for (const Entry& entry : entries_) state.insert(state.end(), entry.begin(), entry.end());
  }

  static std::vector<Entry> entries_of(std::span<const Index> state) {
    if (state.size() % Width != 0) throw std::invalid_argument("the state of another job");
    std::vector<Entry> entries(state.size() / Width);
    for (std::size_t i = 0; i < state.size(); ++i) entries[i / Width][i % Width] = state[i];
    return entries;
  }

 private:
  void settle() {
    if (settled_ == std::ssize(entries_)) return;
    std::sort(entries_.begin() + settled_, entries_.end());
    std::inplace_merge(entries_.begin(), entries_.begin() + settled_, entries_.end());
    // Identities are hashes, so their low bits serve as places.
    std::vector<Index> seen(std::bit_ceil(2 * entries_.size()), -1);
    settled_ = 0;
    for (const Entry& entry : entries_) {
      if (settled_ == capacity_) break;
      std::size_t place = static_cast<std::size_t>(entry.back());
      while (seen[place &= seen.size() - 1] >= 0 && entries_[seen[place]].back() != entry.back())
        ++place;
      if (seen[place] < 0) entries_[seen[place] = settled_++] = entry;
    }
    entries_.resize(settled_);
    if (settled_ == capacity_) bar_ = entries_.back()[0];
  }

  Index capacity_, settled_ = 0;
  std::vector<Entry> entries_;
  std::atomic<Index> bar_ = std::numeric_limits<Index>::max();
  std::mutex mutex_;
};

}  // namespace hisisso

// Cuts a space's blocks into tiles of a few milliseconds' work, numbered without listing them.
#pragma once

#include <algorithm>

#include "expansion/grammar.hpp"

namespace hisisso {

constexpr Index kTileWidth = 1024;

struct Interval {
  Index begin, end;
  Index size() const { return end - begin; }
};

// One operand is packed into vector lanes, and the other streams past. The lanes hold the block's
// right operands unless the tile is transposed.
struct Tile {
  const Block* block;
  Interval stream, lanes;
  bool transposed;

  int stream_operand(Index i) const {
    return (*(transposed ? block->right : block->left))[stream.begin + i];
  }
  int lane_operand(Index j) const {
    return (*(transposed ? block->left : block->right))[lanes.begin + j];
  }
  // How many streamed operands pair with any of the first `count` lanes.
  Index stream_end(Index count) const {
    return block->triangular ? std::min(stream.size(), lanes.begin + count - 1 - stream.begin)
                             : stream.size();
  }
  // Calls action(left, right) with the pair's positions in the block, if it holds that pair.
  template <class Action>
  void visit(Index i, Index j, const Action& action) const {
    const Index streamed = stream.begin + i, laned = lanes.begin + j;
    if (block->triangular && streamed >= laned) return;
    transposed ? action(laned, streamed) : action(streamed, laned);
  }
};

// Joins blocks of one operator that share their longer side, which is then prepared only once.
std::vector<Block> joined(std::span<const Block> blocks);

class Tiling {
 public:
  // `sieved` pairs cost a small fraction of those that are evaluated one by one.
  void add(const Block& block, Index rows, bool sieved);
  Index size() const { return ends_.empty() ? 0 : ends_.back(); }
  Tile operator[](Index item) const;

 private:
  struct Cut {
    const Block* block;
    bool transposed;
    Index streams, lanes, height, width;
  };
  std::vector<Cut> cuts_;
  std::vector<Index> ends_;
};

}  // namespace hisisso

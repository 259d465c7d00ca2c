#include "screening/tiles.hpp"

#include <map>
#include <tuple>

#include "screening/kernels.hpp"

namespace hisisso {

std::vector<Block> joined(std::span<const Block> blocks) {
  std::vector<Block> result;
  std::map<std::tuple<Op, bool, const void*>, std::size_t> places;
  for (const Block& block : blocks) {
    const bool tall = std::ssize(*block.left) > block.columns();
    const auto key = std::tuple(block.op, tall, (tall ? block.left : block.right).get());
    if (!block.right || block.triangular || places.try_emplace(key, result.size()).second) {
      result.push_back(block);
      continue;
    }
    const auto side = tall ? &Block::right : &Block::left;
    Block::Members& earlier = result[places[key]].*side;
    auto members = std::make_shared<std::vector<int>>(*earlier);
    members->insert(members->end(), (block.*side)->begin(), (block.*side)->end());
    earlier = members;
  }
  return result;
}

void Tiling::add(const Block& block, Index rows, bool sieved) {
  const Index lefts = std::ssize(*block.left), rights = block.columns();
  // Packing lanes costs most, so the shorter side goes there, unless it would leave them empty.
  const bool transposed = sieved && !block.triangular && lefts != rights &&
                          (lefts < rights) == (std::min(lefts, rights) >= 6);
  Cut cut{&block, transposed, transposed ? rights : lefts, transposed ? lefts : rights, 0, 0};
  // A tile's lanes take at most about 16 MB, and its pairs times rows about 2^28 (2^18 unsieved).
  const Index widest = std::clamp<Index>((Index{1} << 22) / rows / 16 * 16, 32, kTileWidth);
  const Index columns = ceil_div(cut.lanes, sieved ? widest : 16);
  cut.width = sieved ? round_up(ceil_div(cut.lanes, columns), 16) : std::min<Index>(cut.lanes, 16);
  const Index pairs = (Index{1} << (sieved ? 28 : 18)) / rows;
  const Index tallest = std::max<Index>(sieved ? 384 : 1, pairs / cut.width);
  cut.height = ceil_div(cut.streams, ceil_div(cut.streams, tallest));
  if (sieved) cut.height = round_up(cut.height, kGroup);
  cuts_.push_back(cut);
  ends_.push_back(size() + ceil_div(cut.streams, cut.height) * ceil_div(cut.lanes, cut.width));
}

Tile Tiling::operator[](Index item) const {
  const Index which = std::ranges::upper_bound(ends_, item) - ends_.begin();
  const Cut& cut = cuts_[which];
  const Index offset = item - (which > 0 ? ends_[which - 1] : 0);
  const Index columns = ceil_div(cut.lanes, cut.width), rows = ceil_div(cut.streams, cut.height);
  // Neighbours share their lanes, which then stay packed. Long and short columns of a triangle
  // alternate, so that progress is even.
  const Index turn = offset / rows, column = turn % 2 == 0 ? turn / 2 : columns - 1 - turn / 2;
  const Index top = offset % rows * cut.height, side = column * cut.width;
  Tile tile{cut.block,
            {top, std::min(cut.streams, top + cut.height)},
            {side, std::min(cut.lanes, side + cut.width)},
            cut.transposed};
  tile.stream.end = top + std::max<Index>(0, tile.stream_end(tile.lanes.size()));
  return tile;
}

}  // namespace hisisso

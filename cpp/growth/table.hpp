// The rows that a formula grows on, and the scale on which its errors count.
#pragma once

#include "support/buffer.hpp"

namespace hisisso {

// Errors are differences of link(value).
enum class Link {
  Identity,
  Relative,   // asinh(value / knee): a logarithm that passes through zero
  Magnitude,  // ln hypot(value, knee), to which a wrong sign is no obstacle
};

struct Table {
  Table(MatrixView values, std::span<const double> y, std::span<const double> weights, Link link,
        double knee);
  // Writes root * (link(y) - link(predicted)), and root times the link's slope at `predicted`.
  void compare(const double* predicted, double* misses, double* slopes) const;

  Index rows, length;  // without and with the padding, which repeats the first row at no weight
  Grid<double> columns;
  Link link;
  double knee;
  Buffer<double> root;    // of weights that add up to 1
  Buffer<double> linked;  // the target through the link
  double centre;          // the constant that fits best
  double floor;           // mean squared errors below this are rounding
};

}  // namespace hisisso

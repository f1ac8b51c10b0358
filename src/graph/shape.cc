#include "graph/shape.h"

#include <algorithm>

#include "base/error.h"

namespace timbre::op {

void Require(bool condition, std::string_view rule) {
  if (!condition) throw Error("{}", rule);
}

void RequireIn(std::string_view name, double value, double low, double high) {
  if (value < low || value > high) throw Error("{} is {}, but must be from {} to {}", name, value, low, high);
}

Shape Inputs::Only() const {
  Require(size() == 1, "it takes one input");
  return front();
}

Shape Inputs::SameShape() const {
  Require(!empty() && std::ranges::count(*this, front()) == std::ssize(*this), "it takes inputs of one shape");
  return front();
}

Shape Inputs::Broadcast() const {
  Shape shape;
  for (const Shape& input : *this) {
    if (input.has_time) {
      Require(!shape.has_time || shape.time == input.time,
              "its inputs differ in length: check their strides and padding");
      shape.has_time = true;
      shape.time = input.time;
    }
    if (input.frequencies > 0) {
      Require(shape.frequencies == 0 || shape.frequencies == input.frequencies, "its inputs differ in frequencies");
      shape.frequencies = input.frequencies;
    }
  }
  return shape;
}

Shape Inputs::Pair() const {
  Require(size() == 2, "it takes two inputs");
  const auto [fewer, more] = std::minmax(front().channels, back().channels);
  Require(fewer == more || fewer == 1, "it takes two inputs with the same channels");
  return Broadcast().WithChannels(more);
}

Shape Inputs::Pooled() const {
  Require(size() == 1 || size() == 2, "it takes one input, and perhaps weights");
  Require(back() == front() || back() == front().WithChannels(1),
          "its weights must have its input's shape, or that with one channel");
  return {.channels = front().channels, .frequencies = front().frequencies};
}

}  // namespace timbre::op

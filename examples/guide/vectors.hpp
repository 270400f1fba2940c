// A tiny GPU library, for the guide to break.
#pragma once

#include <vector>

#include "opencl.hpp"

namespace vectors {

inline float scale = 2;
const int kSteps = 1000;

// scale * x + y
inline std::vector<float> saxpy(const example::Buffer& x, const example::Buffer& y) {
  example::launch("saxpy", x.read().size(), {scale, x, y});
  return y.read();
}

// Every value tends to 2.
inline std::vector<float> relax(const example::Buffer& values) {
  example::launch("relax", values.read().size(), {values, kSteps});
  return values.read();
}

}  // namespace vectors

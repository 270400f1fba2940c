#include "vectors.hpp"

#include <gtest/gtest.h>

using example::Buffer;
using example::ramp;

TEST(Saxpy, Zero) {
  vectors::scale = 0;
  EXPECT_EQ(vectors::saxpy(Buffer(ramp(64)), Buffer(64))[10], 0);
  vectors::scale = 2;
}

TEST(Saxpy, Ramp) { EXPECT_EQ(vectors::saxpy(Buffer(ramp(64)), Buffer(64))[10], 20); }

TEST(Relax, Converges) { EXPECT_EQ(vectors::relax(Buffer(ramp(4096)))[10], 2); }

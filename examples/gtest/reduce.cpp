#include <gtest/gtest.h>

#include "opencl.hpp"

using namespace example;

namespace {

std::vector<float> row_sums(const std::vector<float>& values, int width) {
  const std::size_t rows = values.size() / width;
  const Buffer in(values);
  const Buffer out(rows);
  launch("row_sums", rows, {in, out, width});
  return out.read();
}

TEST(Reduce, OneRow) { EXPECT_EQ(row_sums(ramp(5), 5), std::vector<float>{10}); }

TEST(Reduce, RowsAreIndependent) { EXPECT_EQ(row_sums(ramp(4), 2), (std::vector<float>{1, 5})); }

class ReduceWidth : public testing::TestWithParam<int> {};

TEST_P(ReduceWidth, Ones) {
  const int width = GetParam();
  const std::vector<float> ones(std::size_t{64} * width, 1);
  EXPECT_EQ(row_sums(ones, width), std::vector<float>(64, static_cast<float>(width)));
}

INSTANTIATE_TEST_SUITE_P(Smoke, ReduceWidth, testing::Values(1, 33));
INSTANTIATE_TEST_SUITE_P(Full, ReduceWidth, testing::Values(1024, 65536));

}  // namespace

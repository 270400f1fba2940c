#include "catch.hpp"
#include "opencl.hpp"

using namespace example;

TEST_CASE("Unit_Saxpy_Basic") {
  const Buffer x(ramp(1024));
  const Buffer y(std::vector<float>(1024, 1));
  launch("saxpy", 1024, {2.0F, x, y});
  REQUIRE(y.read()[10] == 21.0F);
}

TEST_CASE("Unit_Saxpy_OddSize") {
  const Buffer x(ramp(7));
  const Buffer y(7);
  launch("saxpy", 7, {-1.0F, x, y});
  REQUIRE(y.read()[6] == -6.0F);
}

TEST_CASE("Unit_Transpose_Basic") {
  const Buffer in(ramp(64));
  const Buffer out(64);
  launch("transpose", 64, {in, out, 8});
  REQUIRE(out.read()[1] == 8.0F);
}

TEST_CASE("Unit_Relax_Converges") {
  const Buffer values(ramp(64));
  launch("relax", 64, {values, 200});
  REQUIRE(values.read() == std::vector<float>(64, 2));
}

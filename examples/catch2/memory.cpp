#include <iostream>

#include "catch.hpp"
#include "opencl.hpp"

using namespace example;

TEST_CASE("Unit_Buffer_RoundTrip") {
  const Buffer buffer(ramp(1024));
  REQUIRE(buffer.read() == ramp(1024));
}

TEST_CASE("Unit_Buffer_Copy") {
  const Buffer from(ramp(4096));
  const Buffer to(4096);
  launch("copy", 4096, {from, to});
  REQUIRE(to.read() == ramp(4096));
}

TEMPLATE_TEST_CASE("Unit_Buffer_Fill", "", char, int, float) {
  const auto value = static_cast<float>(sizeof(TestType));
  const Buffer buffer(256);
  launch("fill", 256, {buffer, value});
  REQUIRE(buffer.read() == std::vector<float>(256, value));
}

TEST_CASE("Unit_Buffer_ZeroSizeIsRefused") { REQUIRE_THROWS(Buffer(0)); }

TEST_CASE("Unit_Device_SecondIsListed") {
  if (Device::count() < 2) {
    std::cout << "Skipping test. Reason: needs two devices\nHIP_SKIP_THIS_TEST" << std::endl;
    return;
  }
  cl_platform_id platform;
  cl_device_id devices[2];
  REQUIRE(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
  REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, nullptr) == CL_SUCCESS);
  REQUIRE(devices[0] != devices[1]);
}

TEST_CASE("Stress_Buffer_Large") {
  const std::size_t size = 1 << 24;
  const Buffer buffer(size);
  launch("fill", size, {buffer, 3.0F});
  REQUIRE(buffer.read().back() == 3.0F);
}

// Catch2 tests of the HIP runtime, built by `make example-hip`. They need a GPU.
#include <hip/hip_runtime.h>

#include <vector>

#include "catch.hpp"

__global__ void double_each(int* values) { values[threadIdx.x] *= 2; }

TEST_CASE("Unit_hipGetDeviceCount_Positive") {
  int devices = 0;
  REQUIRE(hipGetDeviceCount(&devices) == hipSuccess);
  REQUIRE(devices > 0);
}

TEST_CASE("Unit_hipMemset_Basic") {
  std::vector<char> host(256);
  void* device = nullptr;
  REQUIRE(hipMalloc(&device, host.size()) == hipSuccess);
  REQUIRE(hipMemset(device, 7, host.size()) == hipSuccess);
  REQUIRE(hipMemcpy(host.data(), device, host.size(), hipMemcpyDeviceToHost) == hipSuccess);
  REQUIRE(hipFree(device) == hipSuccess);
  REQUIRE(host == std::vector<char>(256, 7));
}

TEST_CASE("Unit_hipLaunchKernel_Basic") {
  std::vector<int> host(64, 21);
  const size_t bytes = host.size() * sizeof(int);
  int* device = nullptr;
  REQUIRE(hipMalloc(&device, bytes) == hipSuccess);
  REQUIRE(hipMemcpy(device, host.data(), bytes, hipMemcpyHostToDevice) == hipSuccess);
  double_each<<<1, 64>>>(device);
  REQUIRE(hipMemcpy(host.data(), device, bytes, hipMemcpyDeviceToHost) == hipSuccess);
  REQUIRE(hipFree(device) == hipSuccess);
  REQUIRE(host == std::vector<int>(64, 42));
}

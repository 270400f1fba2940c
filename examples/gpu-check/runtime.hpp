// The calls that CUDA and HIP have in common.
#pragma once

#include <cstddef>
#include <string>

#include "harness.hpp"

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
using DeviceProperties = hipDeviceProp_t;
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
using DeviceProperties = cudaDeviceProp;
#endif

#define CHECK(call)                                               \
  if (const GPU(Error_t) error = (call); error != GPU(Success)) { \
    FAIL(GPU(GetErrorString)(error));                             \
  }

class Buffer {
 public:
  explicit Buffer(size_t count) { CHECK(GPU(Malloc)(&data_, count * sizeof(int))); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { static_cast<void>(GPU(Free)(data_)); }

  int* data() const { return static_cast<int*>(data_); }

  int at(size_t index) const {
    int value = 0;
    CHECK(GPU(Memcpy)(&value, data() + index, sizeof value, GPU(MemcpyDeviceToHost)));
    return value;
  }

 private:
  void* data_ = nullptr;
};

inline int device_count() {
  int count = 0;
  CHECK(GPU(GetDeviceCount)(&count));
  return count;
}

// It names the card itself, whatever numbers the process knows the cards by.
inline std::string bus_id() {
  int device = 0;
  CHECK(GPU(GetDevice)(&device));
  char id[32] = {};
  CHECK(GPU(DeviceGetPCIBusId)(id, sizeof id, device));
  return id;
}

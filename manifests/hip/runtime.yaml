---
runtime:
  Unit_hipGetDeviceCount_Positive: *level_0
  Unit_hipMemset_Basic: *level_1
  Unit_hipLaunchKernel_Basic: *level_1

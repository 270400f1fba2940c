cmake_minimum_required(VERSION 3.20)
project(gpu_check NONE)
enable_testing()

# A plain command, since CMake's own support for each language wants a recent CMake.
set(GPU_COMPILER "" CACHE STRING "nvcc or hipcc, with its flags")
set(GPUS 1 CACHE STRING "How many GPUs the resource spec has")
separate_arguments(compiler UNIX_COMMAND "${GPU_COMPILER}")
add_custom_command(
  OUTPUT kernels
  COMMAND ${compiler} -std=c++17 -g ${PROJECT_SOURCE_DIR}/kernels.cu -o kernels
  DEPENDS kernels.cu harness.hpp runtime.hpp
  VERBATIM)
add_custom_target(suite ALL DEPENDS kernels)
configure_file(wavegate.yml wavegate.yml COPYONLY)

math(EXPR last_gpu "${GPUS} - 1")
foreach(gpu RANGE ${last_gpu})
  list(APPEND gpus "{ \"id\": \"${gpu}\", \"slots\": 100 }")
endforeach()
list(JOIN gpus ", " gpus)
file(WRITE ${PROJECT_BINARY_DIR}/spec.json
  "{ \"version\": { \"major\": 1, \"minor\": 0 }, \"local\": [{ \"gpus\": [${gpus}] }] }\n")

# One entry for each case, as gtest_discover_tests writes them.
function(entry name)
  add_test(NAME ${name} COMMAND ${PROJECT_BINARY_DIR}/kernels --gtest_filter=${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 60 ${ARGN})
endfunction()

foreach(name First Breaks Victim Last)
  entry(Context.${name} LABELS context)
endforeach()
foreach(number RANGE 31)
  entry(Slots.N${number} LABELS slots RESOURCE_GROUPS gpus:25)
endforeach()
foreach(number RANGE 199)
  entry(Short.N${number} LABELS short RESOURCE_GROUPS gpus:25)
endforeach()

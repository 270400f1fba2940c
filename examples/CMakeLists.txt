cmake_minimum_required(VERSION 3.20)
project(wavegate_example CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)
# Failures then name their source from the repository's root, and can be annotated.
get_filename_component(root "${PROJECT_SOURCE_DIR}" DIRECTORY)
add_compile_options("-fmacro-prefix-map=${root}/=")

find_package(OpenCL REQUIRED)
find_package(Catch2 REQUIRED)
find_package(GTest REQUIRED)

add_library(opencl STATIC common/opencl.cpp)
target_include_directories(opencl PUBLIC common)
target_link_libraries(opencl PUBLIC OpenCL::OpenCL)

if(Catch2_VERSION VERSION_LESS 3)
  add_library(catch_main STATIC common/catch_main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  set(catch catch_main)
else()
  set(catch Catch2::Catch2WithMain Catch2::Catch2)
endif()

function(program name folder source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
endfunction()

program(MemoryTest catch_tests catch2/memory.cpp opencl ${catch})
program(MathTest catch_tests catch2/math.cpp opencl ${catch})
program(deviceCount catch_tests catch2/device_count.cpp opencl)
program(reduce_test gtest gtest/reduce.cpp opencl GTest::gtest_main)
program(transpose samples samples/transpose.cpp opencl)
program(ocltst ocltst ocltst/ocltst.cpp ${CMAKE_DL_LIBS})
configure_file(pytest/transpose.py pytest/transpose.py COPYONLY)

program(cases bench ../benches/cases.cpp opencl ${catch})
set_target_properties(cases PROPERTIES EXCLUDE_FROM_ALL ON)

add_library(oclperf MODULE ocltst/oclperf.cpp)
target_link_libraries(oclperf PRIVATE opencl)
set_target_properties(oclperf PROPERTIES LIBRARY_OUTPUT_DIRECTORY ocltst)

find_program(HIPCC hipcc)
if(HIPCC)
  set(HIP_FLAGS "--offload-arch=gfx90a" CACHE STRING "Flags for hipcc, such as the architecture")
  list(TRANSFORM catch REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE catch_files)
  add_custom_command(
    OUTPUT hip/RuntimeTest
    COMMAND ${CMAKE_COMMAND} -E make_directory hip
    COMMAND ${HIPCC} ${HIP_FLAGS} -std=c++17 -I${PROJECT_SOURCE_DIR}/common
            -c ${PROJECT_SOURCE_DIR}/hip/runtime.cpp -o runtime.o
    COMMAND ${HIPCC} ${HIP_FLAGS} runtime.o -Wl,--whole-archive ${catch_files}
            -Wl,--no-whole-archive -o hip/RuntimeTest
    DEPENDS hip/runtime.cpp common/catch.hpp ${catch})
  # Only on request, so that a broken hipcc cannot stop the rest from building.
  add_custom_target(hip_tests DEPENDS hip/RuntimeTest)
endif()

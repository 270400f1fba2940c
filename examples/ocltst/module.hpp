// What the example's ocltst expects of a test module.
#pragma once

#include <string>
#include <vector>

struct Measurement {
  std::string description;  // holds the unit, in parentheses
  double value;
};

struct ModuleTest {
  std::string name;
  int subtests;
  Measurement (*run)(int subtest);  // throws to fail
};

struct Module {
  std::string name;
  std::vector<ModuleTest> tests;
};

extern "C" const Module* ocltst_module();

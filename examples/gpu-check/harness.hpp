// As much of GoogleTest's command line and printer as wavegate and CTest use, so that the check
// needs nothing but a compiler.
#pragma once

#include <fnmatch.h>

#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace harness {

struct Failure {
  std::string file;
  int line;
  std::string message;
};

#define FAIL(message) \
  throw harness::Failure { __FILE__, __LINE__, message }

struct Test {
  std::string suite;
  std::string name;
  std::function<void()> body;

  std::string full_name() const { return suite + "." + name; }
};

inline bool matches_any(const std::string& patterns, const std::string& name) {
  std::istringstream list(patterns);
  for (std::string pattern; std::getline(list, pattern, ':');) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

inline bool is_selected(const std::string& filter, const std::string& name) {
  const size_t dash = filter.find('-');
  const std::string unwanted = dash == std::string::npos ? "" : filter.substr(dash + 1);
  return matches_any(filter.substr(0, dash), name) && !matches_any(unwanted, name);
}

inline void list(const std::vector<Test>& tests, const std::string& json_file) {
  std::ofstream json(json_file);
  json << R"({"testsuites": [)";
  const char* separator = "";
  for (const Test& test : tests) {
    std::cout << test.full_name() << '\n';
    json << separator << R"({"name": ")" << test.suite << R"(", "testsuite": [{"name": ")"
         << test.name << R"("}]})";
    separator = ", ";
  }
  json << "]}\n";
}

inline bool passes(const Test& test) {
  std::cout << "[ RUN      ] " << test.full_name() << std::endl;
  const auto began = std::chrono::steady_clock::now();
  bool passed = true;
  try {
    test.body();
  } catch (const Failure& failure) {
    std::cout << failure.file << ':' << failure.line << ": Failure\n" << failure.message << '\n';
    passed = false;
  }
  const auto took = std::chrono::steady_clock::now() - began;
  std::cout << (passed ? "[       OK ] " : "[  FAILED  ] ") << test.full_name() << " ("
            << std::chrono::duration_cast<std::chrono::milliseconds>(took).count() << " ms)"
            << std::endl;
  return passed;
}

// Returns the exit status.
inline int run(const std::vector<Test>& all, const std::vector<std::string>& args) {
  const auto value_of = [&](const std::string& flag, std::string value) {
    for (const std::string& arg : args) {
      if (arg.rfind(flag, 0) == 0) value = arg.substr(flag.size());
    }
    return value;
  };
  const std::string filter = value_of("--gtest_filter=", "*");
  std::vector<Test> tests;
  for (const Test& test : all) {
    if (is_selected(filter, test.full_name())) tests.push_back(test);
  }
  if (value_of("--gtest_list_tests", "no").empty()) {
    list(tests, value_of("--gtest_output=json:", "/dev/null"));
    return 0;
  }

  std::cout << "[==========] Running " << tests.size() << " tests." << std::endl;
  size_t passed = 0;
  for (const Test& test : tests) passed += passes(test) ? 1 : 0;
  std::cout << "[==========] " << tests.size() << " tests ran.\n"
            << "[  PASSED  ] " << passed << " tests." << std::endl;
  return passed == tests.size() ? 0 : 1;
}

}  // namespace harness

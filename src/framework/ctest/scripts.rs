//! The CMake that we give `ctest`, so that it reports on a tree.

use crate::process::Environment;

/// Put before each entry's command with our own program, which CTest is sure to find.
pub const MARKER: &str = "wavegate-entry";

/// Appends the environment to the report, as a line.
const REPORT: &str = r#"
function(wavegate_report)
  execute_process(COMMAND "$ENV{WAVEGATE_PROGRAM}" @COMMAND@ OUTPUT_VARIABLE line)
  file(APPEND "$ENV{WAVEGATE_REPORT}" "${line}")
endfunction()
wavegate_report()
"#;

/// A script for `ctest -S`, which reads it in the tree's own folder.
pub const READ_CUSTOM_FILE: &str = r#"
set(CTEST_RUN_CURRENT_SCRIPT OFF)
include("$ENV{WAVEGATE_FILE}")
set(ENV{WAVEGATE_IGNORED} "${CTEST_CUSTOM_TESTS_IGNORE}")
string(JOIN "\n" commands ${CTEST_CUSTOM_PRE_TEST})
set(ENV{WAVEGATE_PRE_TEST} "${commands}")
string(JOIN "\n" commands ${CTEST_CUSTOM_POST_TEST})
set(ENV{WAVEGATE_POST_TEST} "${commands}")
wavegate_report()
"#;

pub const OUR_CUSTOM_FILE: &str = r#"set(CTEST_CUSTOM_TESTS_IGNORE "$ENV{WAVEGATE_IGNORED}")"#;

/// Begins the name of a measurement that stands for a property.
pub const PROPERTY_PREFIX: &str = "wavegate-property-";

/// Each argument is passed on by its number, since a list would lose empty ones and split others.
/// Some versions obey properties that their listing lacks, so those are set as measurements too.
pub const OUR_TEST_FILE: &str = r#"
if(COMMAND cmake_language)
  function(add_test)
    set(words "")
    math(EXPR last "${ARGC} - 1")
    foreach(number RANGE 1 ${last})
      string(APPEND words " \"\${ARGV${number}}\"")
    endforeach()
    cmake_language(EVAL CODE "_add_test(\"\${ARGV0}\" \"\$ENV{WAVEGATE_PROGRAM}\" @MARKER@ ${words})")
  endfunction()
endif()
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.27 AND CMAKE_VERSION VERSION_LESS 4.4)
  function(set_tests_properties)
    set(unlisted "TIMEOUT_SIGNAL_NAME|TIMEOUT_SIGNAL_GRACE_PERIOD")
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
      string(APPEND unlisted "|GENERATED_RESOURCE_SPEC_FILE")
    endif()
    set(words "")
    set(previous "")
    math(EXPR last "${ARGC} - 1")
    foreach(number RANGE 0 ${last})
      string(APPEND words " \"\${ARGV${number}}\"")
      if(previous MATCHES "^(${unlisted})$")
        string(APPEND words " MEASUREMENT \"@PROPERTY_PREFIX@${previous}=\${ARGV${number}}\"")
      endif()
      set(previous "${ARGV${number}}")
    endforeach()
    cmake_language(EVAL CODE "_set_tests_properties(${words})")
  endfunction()
endif()
subdirs("$ENV{WAVEGATE_FILE}")
set(ENV{WAVEGATE_SPEC} "${CTEST_RESOURCE_SPEC_FILE}")
unset(CTEST_RESOURCE_SPEC_FILE)
set(ENV{WAVEGATE_CONFIGURATION} "${CTEST_CONFIGURATION_TYPE}")
set(ENV{WAVEGATE_VERSION} "${CMAKE_VERSION}")
wavegate_report()
"#;

/// One of the scripts above, with the function that it calls.
pub fn complete(script: &str) -> String {
    let script = script.replace("@MARKER@", MARKER).replace("@PROPERTY_PREFIX@", PROPERTY_PREFIX);
    REPORT.replace("@COMMAND@", Environment::COMMAND) + &script
}

foreach(name formula rules adaptive several sweep)
  warpkit_test(integrate_${name} SOURCES ${name}.c integrals.c DEVICES cpu gpu opencl)
endforeach()
warpkit_fuzzer(formula SOURCES fuzz_formula.c SEEDS formulas)
warpkit_command_test(integrate SCRIPT test_command.py DEVICES cpu gpu opencl)
add_dependencies(test_integrate_formula test_file_sort) # which makes a locale with a decimal comma
set_property(TEST integrate_formula.cpu APPEND PROPERTY ENVIRONMENT LOCPATH=${PROJECT_BINARY_DIR}/tests/formats)

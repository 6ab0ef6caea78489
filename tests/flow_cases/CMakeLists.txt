warpkit_test(flow_cases SOURCES library.c)
target_compile_definitions(test_flow_cases PRIVATE STORED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/stored")
warpkit_fuzzer(flow SOURCES fuzz_flow.c SEEDS seeds)
warpkit_command_test(flow_case_files SCRIPT test_case_files.py)
foreach(name outputs checkpoints)
  warpkit_command_test(flow_${name} SCRIPT test_${name}.py DEVICES cpu gpu opencl)
endforeach()
foreach(name classic validation everyday)
  warpkit_command_test(flow_${name} SCRIPT test_${name}.py DEVICES cpu gpu)
endforeach()

# The sanitizers make the solver many times as slow.
if(WARPKIT_SANITIZE)
  set_property(TEST command_flow_classic.cpu command_flow_validation.cpu command_flow_everyday.cpu
               APPEND PROPERTY ENVIRONMENT WARPKIT_TEST_SIZE=small)
endif()

find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_library(warpkit_test_support STATIC support/harness.c support/pretend.c)
target_link_options(warpkit_test_support INTERFACE LINKER:--wrap=wki_opencl_load
                    LINKER:--undefined=__wrap_wki_opencl_load)
target_include_directories(warpkit_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(warpkit_test_support PUBLIC warpkit_static warpkit_flags ${CMOCKA_LIBRARY})

# warpkit_test_properties(TEST DEVICE SETTING...), with settings for its environment.
# PoCL is slow to compile, and a slow GPU: its tests are small, and share its cache. So they
# also share the lock that keeps their builds apart.
function(warpkit_test_properties test device)
  if(device STREQUAL opencl)
    list(APPEND ARGN WARPKIT_TEST_SIZE=small POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache
         POCL_WORK_GROUP_SPECIALIZATION=0 POCL_PREGION_VALUE_REMAT=0
         WARPKIT_TEST_CACHE_LOCK=${PROJECT_BINARY_DIR}/pocl-cache.lock)
    # Its compiler is slower still under a sanitizer, which sees only the host's code anyway.
    if(WARPKIT_SANITIZE AND NOT test MATCHES "^(opencl_|memory|sort_pieces)")
      set_tests_properties(${test} PROPERTIES DISABLED TRUE)
    endif()
  endif()
  if(WARPKIT_SANITIZE)
    list(APPEND ARGN
         LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/leaks.txt:print_suppressions=0)
  endif()
  set_tests_properties(${test} PROPERTIES
    SKIP_RETURN_CODE 77 LABELS ${device} TIMEOUT 900 ENVIRONMENT "${ARGN}")
endfunction()

# warpkit_test(NAME SOURCES FILE... [DEVICES cpu gpu opencl])
# Builds tests/test_NAME and runs it once for each device, which it gets as its argument.
function(warpkit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;DEVICES")
  add_executable(test_${name} ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE warpkit_test_support)
  set_target_properties(test_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(NOT test_DEVICES)
    set(test_DEVICES cpu)
  endif()
  foreach(device ${test_DEVICES})
    add_test(NAME ${name}.${device} COMMAND test_${name} ${device}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    warpkit_test_properties(${name}.${device} ${device})
  endforeach()
endfunction()

# warpkit_command_test(NAME SCRIPT FILE.py [DEVICES cpu gpu opencl])
# Runs a Python test of the command (see support/command.py) once for each device.
find_program(WARPKIT_PYTHON python3 REQUIRED)
function(warpkit_command_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "SCRIPT" "DEVICES")
  file(RELATIVE_PATH script ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${test_SCRIPT})
  if(NOT test_DEVICES)
    set(test_DEVICES cpu)
  endif()
  foreach(device ${test_DEVICES})
    add_test(NAME command_${name}.${device} COMMAND ${WARPKIT_PYTHON} ${script} ${device}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    warpkit_test_properties(command_${name}.${device} ${device}
      WARPKIT=${PROJECT_BINARY_DIR}/warpkit PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support)
  endforeach()
endfunction()

add_subdirectory(bench)
add_subdirectory(cli)
add_subdirectory(core)
add_subdirectory(docs)
add_subdirectory(flow)
add_subdirectory(flow_cases)
add_subdirectory(formats)
add_subdirectory(occupancy)
add_subdirectory(opencl)
add_subdirectory(sort)
add_subdirectory(runtime)
add_subdirectory(vector)
add_subdirectory(select)
add_subdirectory(integrate)
add_subdirectory(graph)
add_subdirectory(python)
add_subdirectory(interface)
add_subdirectory(package)
if(WARPKIT_HAVE_MPI)
  add_subdirectory(mpi)
endif()
if(WARPKIT_HAVE_CUDA AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(emulator)
endif()

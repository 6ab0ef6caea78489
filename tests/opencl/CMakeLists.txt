warpkit_test(opencl_devices SOURCES devices.c DEVICES opencl)
warpkit_test(opencl_kernels SOURCES kernels.c DEVICES opencl)
target_link_libraries(test_opencl_kernels PRIVATE flow_cases)

# opencl_variant(TEST NAME LABEL SETTING...): the test again, with that environment.
function(opencl_variant test name label)
  add_test(NAME ${test}.${name} COMMAND test_${test} opencl)
  warpkit_test_properties(${test}.${name} opencl ${ARGN})
  set_tests_properties(${test}.${name} PROPERTIES LABELS ${label})
endfunction()

opencl_variant(opencl_devices pretended opencl WARPKIT_TEST_PRETEND=gpu,two,small-buffers)
opencl_variant(opencl_kernels no_doubles opencl WARPKIT_TEST_PRETEND=gpu,no-doubles,flushes)

# Oclgrind reports races and accesses out of bounds, and goes on. It cannot run all that its own
# optimiser writes. Its path is Debian's.
if(NOT WARPKIT_SANITIZE)
  set(unoptimised "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable -Dalways_inline=")
  set(oclgrind OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so OCLGRIND_DATA_RACES=1
      OCLGRIND_CHECK_API=1 OCLGRIND_MAX_ERRORS=5 "${unoptimised}")
  opencl_variant(opencl_kernels oclgrind oclgrind ${oclgrind} OCLGRIND_LOCAL_MEM_SIZE=32768
    WARPKIT_TEST_PRETEND=gpu)
  opencl_variant(opencl_kernels oclgrind_least oclgrind ${oclgrind} OCLGRIND_LOCAL_MEM_SIZE=8192
    WARPKIT_TEST_PRETEND=gpu)
  opencl_variant(opencl_kernels oclgrind_no_doubles oclgrind ${oclgrind} OCLGRIND_MAX_WGSIZE=32
    OCLGRIND_LOCAL_MEM_SIZE=8192 WARPKIT_TEST_PRETEND=no-doubles OCLGRIND_DISABLE_PCH=1
    "${unoptimised} -cl-ext=-cl_khr_fp64")
  set_tests_properties(opencl_kernels.oclgrind opencl_kernels.oclgrind_least
    opencl_kernels.oclgrind_no_doubles PROPERTIES
    FAIL_REGULAR_EXPRESSION "Kernel: |OCLGRIND FATAL|OpenCL runtime error")
endif()

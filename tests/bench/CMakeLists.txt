warpkit_test(bench_harness SOURCES harness.c DEVICES cpu gpu)
# Its cases have bounds on their times, which other processes' turns on the GPU would break.
set_tests_properties(bench_harness.gpu PROPERTIES RUN_SERIAL ON)
warpkit_test(bench_suites SOURCES suites.c DEVICES cpu gpu)
warpkit_test(bench_rounds SOURCES rounds.c)
target_link_options(test_bench_rounds PRIVATE LINKER:--wrap=wki_now_ms)
warpkit_test(bench_spikes SOURCES spikes.c)
warpkit_test(bench_locales SOURCES locales.c)
warpkit_test(bench_statistics SOURCES statistics.c)
if(WARPKIT_HAVE_CUDA)
  warpkit_test(bench_clocks SOURCES clocks.c DEVICES gpu)
  # The host's clock also counts the wait for another process's turn on the GPU.
  set_tests_properties(bench_clocks.gpu PROPERTIES RUN_SERIAL ON)
  target_include_directories(test_bench_clocks SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
warpkit_fuzzer(results SOURCES fuzz_results.c SEEDS stored)
warpkit_command_test(bench SCRIPT test_bench.py DEVICES cpu gpu opencl)

# The test loads the mock by its path, and the library then finds it loaded under NVML's name. No
# file has that name, so it can never stand in the way of the real one.
add_library(mock_nvml MODULE mock_nvml.c)
set_target_properties(mock_nvml PROPERTIES C_VISIBILITY_PRESET default)
target_compile_definitions(mock_nvml PRIVATE _GNU_SOURCE)
target_link_options(mock_nvml PRIVATE LINKER:-soname,libnvidia-ml.so.1)
warpkit_test(bench_power SOURCES power.c)
add_dependencies(test_bench_power mock_nvml)
set_property(TEST bench_power.cpu APPEND PROPERTY ENVIRONMENT MOCK_NVML_PATH=$<TARGET_FILE:mock_nvml>)

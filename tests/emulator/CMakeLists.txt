# Kernels' own source, compiled for the host (device.h) and put through the GPU's tests.
add_library(emulated_runtime SHARED runtime.cpp)
target_include_directories(emulated_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(emulated_runtime PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

# warpkit_emulated_kernels(NAME KERNEL...): an object library of the files src/KERNEL.cu.
function(warpkit_emulated_kernels library)
  set(kernels)
  foreach(kernel ${ARGN})
    string(REPLACE / _ name ${kernel})
    file(CONFIGURE OUTPUT ${name}.cpp
         CONTENT "#include \"emulator/device.h\"\n#include \"${kernel}.cu\"\n")
    list(APPEND kernels ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  endforeach()
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS
    "-w;-O1;-fno-strict-aliasing;$<$<CXX_COMPILER_ID:GNU>:-fno-extern-tls-init>")
  add_library(${library} OBJECT ${kernels})
  target_link_libraries(${library} PUBLIC emulated_runtime warpkit_flags)
  target_include_directories(${library} PRIVATE ..)
endfunction()

# warpkit_emulated_test(NAME SOURCE LIBRARY...): a GPU test with these emulated kernels and other
# libraries. Objects come before warpkit's library, so the linker takes none of its real kernels.
function(warpkit_emulated_test name source)
  add_executable(emulated_${name} ${source})
  target_link_libraries(emulated_${name} PRIVATE emulated_core ${ARGN} warpkit_test_support)
  add_test(NAME ${name}.emulated COMMAND emulated_${name} gpu
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name}.emulated PROPERTIES
    LABELS emulated ENVIRONMENT WARPKIT_TEST_SIZE=small)
endfunction()

warpkit_emulated_kernels(emulated_core backends/cuda/probe)
target_sources(emulated_core PRIVATE fibers.cpp)

set(sorts counting passes prefix lsd/sort msd/keys32 msd/keys64 msd/ranked32
  msd/schedule sample/levels32
  sample/finish32 sample/levels64 sample/finish64 sample/sort segments/short_rows segments/sort)
list(TRANSFORM sorts PREPEND sort/cuda/)
warpkit_emulated_kernels(emulated_sort ${sorts})
target_sources(emulated_sort PRIVATE cub_sort.cpp)
# What a call of wk_sort_with may reach.
set(sorting emulated_sort emulated_further emulated_select emulated_primitives)
foreach(test answers pieces)
  warpkit_emulated_test(sort_${test} ../sort/${test}.c ${sorting} sort_checks)
endforeach()
foreach(test gpu_paths gpu_lsd gpu_prefixes gpu_sample)
  warpkit_emulated_test(sort_${test} ../sort/${test}.c ${sorting} sort_gpu_checks)
endforeach()

warpkit_emulated_kernels(emulated_flow flow/cuda/f16 flow/cuda/f32 flow/cuda/f64)
warpkit_emulated_test(flow_agreement ../flow/agreement.c emulated_flow flow_cases)

if(WARPKIT_HAVE_MPI)
  # One rank, started without a launcher, that exchanges with itself. It has a smaller GPU's
  # shared memory, with which the 3-D kernel takes its other path.
  warpkit_emulated_test(mpi_flow "../mpi/flow.c;../mpi/groups.c"
    emulated_flow warpkit_mpi_static flow_cases)
  set_property(TEST mpi_flow.emulated APPEND PROPERTY ENVIRONMENT
    OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self EMULATED_SHARED_KIB=99)
endif()

warpkit_emulated_kernels(emulated_graph graph/cuda/breadth_first graph/cuda/build
  graph/cuda/components graph/cuda/depth_first graph/cuda/euler_tour graph/cuda/forecast
  graph/cuda/counts graph/cuda/pagerank graph/cuda/shortest_paths)
foreach(test making measures queries)
  warpkit_emulated_test(graph_${test} ../graph/${test}.c emulated_graph ${sorting} graph_checks)
endforeach()

set(further counting counting_atomic insertion merge_sort odd_even quick span)
list(TRANSFORM further PREPEND sort/classic/cuda/)
warpkit_emulated_kernels(emulated_further ${further}
  sort/merge/cuda/merge sort/records/cuda/records sort/classic/cuda/packing)
target_sources(emulated_further PRIVATE sort_substitutes.cpp)
warpkit_emulated_test(sort_options ../sort/options.c ${sorting} sort_checks)
warpkit_emulated_test(sort_further ../sort/further/main.c
  ${sorting} sort_further_tests)
list(APPEND looking_back sort_further.emulated)

set(primitives matrix_reduce compact elementwise histogram reduce run_reduce runs scan search segment_reduce segment_scan)
list(TRANSFORM primitives PREPEND primitives/cuda/)
warpkit_emulated_kernels(emulated_primitives ${primitives})
warpkit_emulated_kernels(emulated_select
  select/cuda/hashing select/cuda/quantiles select/cuda/radix_select select/cuda/tally
  select/cuda/top_k)
target_compile_options(emulated_primitives PRIVATE -ffp-contract=off)
target_compile_options(emulated_select PRIVATE -ffp-contract=off)
foreach(test reduce segments transform)
  warpkit_emulated_test(vector_${test} ../vector/${test}.c emulated_primitives vector_arrays)
  list(APPEND looking_back vector_${test}.emulated)
endforeach()
foreach(test groups moves ranks)
  warpkit_emulated_test(select_${test} ../select/${test}.c
    ${sorting} select_keys)
  list(APPEND looking_back select_${test}.emulated)
endforeach()
warpkit_emulated_kernels(emulated_clamp docs/clamp/cuda/clamp)
warpkit_emulated_test(docs_clamp "../docs/clamp/clamp.c;../docs/clamp/test.c" emulated_clamp vector_arrays)
set_property(TEST ${looking_back} APPEND PROPERTY ENVIRONMENT EMULATED_BLOCKS_IN_ORDER=1)

warpkit_emulated_kernels(emulated_integrate integrate/cuda/interpreter)
target_compile_options(emulated_integrate PRIVATE -ffp-contract=off)
foreach(test adaptive rules sweep)
  warpkit_emulated_test(integrate_${test} "../integrate/${test}.c;../integrate/integrals.c"
    emulated_integrate emulated_primitives)
  target_compile_definitions(emulated_integrate_${test} PRIVATE EMULATED)
endforeach()

warpkit_emulated_test(guest ../core/guest.c)
warpkit_emulated_test(bench_harness ../bench/harness.c)
warpkit_emulated_test(bench_power ../bench/power.c)
add_dependencies(emulated_bench_power mock_nvml)
set_property(TEST bench_power.emulated APPEND PROPERTY
  ENVIRONMENT MOCK_NVML_PATH=$<TARGET_FILE:mock_nvml>)

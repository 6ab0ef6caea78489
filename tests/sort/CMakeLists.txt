add_library(sort_checks STATIC check.c reference.c trial.c)
target_link_libraries(sort_checks PUBLIC warpkit_test_support)

# As warpkit_test, with check.h and reference.h.
function(sort_test name)
  warpkit_test(${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE sort_checks)
endfunction()

sort_test(sort_answers SOURCES answers.c DEVICES cpu gpu opencl)
sort_test(sort_contract SOURCES contract.c DEVICES cpu gpu opencl)
sort_test(sort_cpu_paths SOURCES cpu_paths.c)
sort_test(sort_options SOURCES options.c DEVICES cpu gpu opencl)
sort_test(sort_pieces SOURCES pieces.c DEVICES gpu opencl)

if(WARPKIT_HAVE_CUDA)
  add_library(sort_gpu_checks OBJECT gpu_check.c)
  target_link_libraries(sort_gpu_checks PUBLIC sort_checks)
  target_include_directories(sort_gpu_checks SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_link_options(sort_gpu_checks INTERFACE LINKER:--wrap=wki_choose_sort_plan)
  sort_test(sort_gpu_plans SOURCES gpu_plans.c)
  target_include_directories(test_sort_gpu_plans SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  foreach(name gpu_paths gpu_lsd gpu_prefixes gpu_sample)
    sort_test(sort_${name} SOURCES ${name}.c DEVICES gpu)
    target_link_libraries(test_sort_${name} PRIVATE sort_gpu_checks)
  endforeach()
  sort_test(sort_gpu_streams SOURCES gpu_streams.cu DEVICES gpu)
  set_tests_properties(sort_gpu_streams.gpu PROPERTIES RUN_SERIAL ON)
endif()

add_library(sort_further_tests OBJECT further/algorithms.c further/merges.c further/records.c
            further/segments.c further/limits$<$<NOT:$<BOOL:${WARPKIT_HAVE_CUDA}>>:_absent>.c)
target_link_libraries(sort_further_tests PUBLIC sort_checks)
target_include_directories(sort_further_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
warpkit_test(sort_further SOURCES further/main.c DEVICES cpu gpu opencl)
target_link_libraries(test_sort_further PRIVATE sort_further_tests)
warpkit_test(sort_further_large SOURCES further/large.c DEVICES gpu)
# At the large size, this and sort_gpu_streams each take tens of gigabytes.
set_tests_properties(sort_further_large.gpu PROPERTIES RUN_SERIAL ON)

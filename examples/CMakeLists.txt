add_executable(example_managed_memory managed_memory.c)
target_link_libraries(example_managed_memory PRIVATE warpkit_static warpkit_flags)
add_test(NAME example_managed_memory.gpu COMMAND example_managed_memory 1e6)
set_tests_properties(example_managed_memory.gpu PROPERTIES SKIP_RETURN_CODE 3 LABELS gpu)

add_executable(example_sort sort.c)
target_link_libraries(example_sort PRIVATE warpkit_shared warpkit_flags)
add_test(NAME example_sort.cpu COMMAND example_sort)
set_tests_properties(example_sort.cpu PROPERTIES
  PASS_REGULAR_EXPRESSION "^-1 0 2.5 7 on the cpu" LABELS cpu)

add_executable(example_particles particles.c)
target_link_libraries(example_particles PRIVATE warpkit_shared warpkit_flags)
add_test(NAME example_particles.cpu COMMAND example_particles)
set_tests_properties(example_particles.cpu PROPERTIES LABELS cpu PASS_REGULAR_EXPRESSION
  "^cell 0: 1 at 0.1 0.2. 4 at 0.3 0.4.\ncell 1: 2 at 0.7 0.1.\ncell 2:\ncell 3: 0 at 0.9 0.8. 3 at 0.6 0.6. 5 at 0.8 0.9.\n$")

add_executable(example_csr csr.c)
target_link_libraries(example_csr PRIVATE warpkit_shared warpkit_flags)
add_test(NAME example_csr.cpu COMMAND example_csr)
set_tests_properties(example_csr.cpu PROPERTIES LABELS cpu PASS_REGULAR_EXPRESSION
  "^row 0: 6 in column 1. 6 in column 3.\nrow 1:\nrow 2: 3 in column 0. 6 in column 1.\n$")

add_executable(example_graph graph.c)
target_link_libraries(example_graph PRIVATE warpkit_shared warpkit_flags)
add_test(NAME example_graph.cpu COMMAND example_graph)
set_tests_properties(example_graph.cpu PROPERTIES
  PASS_REGULAR_EXPRESSION "^3 at 6\n2 at 2\n0 at 0\n$" LABELS cpu)

add_executable(example_cavity cavity.c)
target_link_libraries(example_cavity PRIVATE warpkit_shared warpkit_flags)
add_test(NAME example_cavity.cpu COMMAND example_cavity)
set_tests_properties(example_cavity.cpu PROPERTIES
  PASS_REGULAR_EXPRESSION "^backflow 0.21" LABELS cpu)

add_executable(example_bench bench.c)
target_link_libraries(example_bench PRIVATE warpkit_shared warpkit_flags)
add_test(NAME example_bench.cpu COMMAND example_bench balance.json 1000)
set_tests_properties(example_bench.cpu PROPERTIES
  PASS_REGULAR_EXPRESSION "account/balance.*\n +1,000 +30 " LABELS cpu)

if(WARPKIT_HAVE_CUDA)
  add_custom_target(lessons)
  foreach(lesson 1_hello 2_return_value 3_vector_add 4_reduction 5_trapezoid 6_odd_even_merge
                 7_dynamic_parallelism 8_occupancy)
    add_executable(lesson_${lesson} lessons/${lesson}.cu)
    add_dependencies(lessons lesson_${lesson})
    target_link_libraries(lesson_${lesson} PRIVATE warpkit_shared warpkit_flags)
    set_target_properties(lesson_${lesson} PROPERTIES CUDA_RUNTIME_LIBRARY Static)
    add_test(NAME lesson_${lesson}.gpu COMMAND lesson_${lesson})
    set_tests_properties(lesson_${lesson}.gpu PROPERTIES SKIP_RETURN_CODE 3 LABELS gpu)
  endforeach()
  set_target_properties(lesson_7_dynamic_parallelism PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
endif()

if(WARPKIT_HAVE_MPI)
  add_executable(example_mpi_sort mpi_sort.c)
  target_link_libraries(example_mpi_sort PRIVATE warpkit_mpi_shared warpkit_flags)
endif()

# No test reads the user's calibration, or writes into their cache.
get_property(example_tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${example_tests} APPEND PROPERTY ENVIRONMENT XDG_CACHE_HOME=/dev/null)

warpkit_test(read SOURCES test_read.c)
warpkit_test(file_sort SOURCES test_file_sort.c)
# A machine may have no locale but C.
add_custom_command(TARGET test_file_sort POST_BUILD VERBATIM
  COMMAND sh -c "test -d tr_TR.UTF-8 || localedef -i tr_TR -f UTF-8 ./tr_TR.UTF-8"
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_property(TEST file_sort.cpu APPEND PROPERTY ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})
warpkit_fuzzer(array SOURCES fuzz_array.c SEEDS seeds/array)
warpkit_fuzzer(table SOURCES fuzz_table.c SEEDS seeds/table)
add_subdirectory(graph)

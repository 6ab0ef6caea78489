warpkit_test(graph_file SOURCES handle.c)
add_dependencies(test_graph_file test_file_sort) # which makes the locale
set_property(TEST graph_file.cpu APPEND PROPERTY ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR}/..)
warpkit_command_test(graph_answers SCRIPT test_answers.py DEVICES cpu gpu)
warpkit_command_test(graph_formats SCRIPT test_formats.py)
warpkit_command_test(graph_lists SCRIPT test_lists.py)
warpkit_fuzzer(graph SOURCES fuzz_graph.c SEEDS seeds)

add_library(graph_checks STATIC check.c reference.c)
target_link_libraries(graph_checks PUBLIC warpkit_test_support)

foreach(name making measures queries)
  warpkit_test(graph_${name} SOURCES ${name}.c DEVICES cpu gpu)
  target_link_libraries(test_graph_${name} PRIVATE graph_checks)
endforeach()

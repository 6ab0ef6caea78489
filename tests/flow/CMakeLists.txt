add_library(flow_cases STATIC cases.c reference.c)
target_link_libraries(flow_cases PUBLIC warpkit_test_support)

foreach(name agreement contract physics threads)
  warpkit_test(flow_${name} SOURCES ${name}.c DEVICES cpu gpu opencl)
  target_link_libraries(test_flow_${name} PRIVATE flow_cases)
endforeach()

# A sanitizer's runtime must be the first library of its process, which python3 does not arrange.
if(NOT WARPKIT_SANITIZE)
  foreach(device cpu gpu opencl)
    add_test(NAME python.${device} COMMAND ${WARPKIT_PYTHON} tests/python/run.py ${device}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    warpkit_test_properties(python.${device} ${device}
      WARPKIT_LIBRARY=${PROJECT_BINARY_DIR}/libwarpkit.so)
  endforeach()
endif()

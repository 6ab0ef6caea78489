# The Python package's extension module, beside libwarpkit.so. It uses the stable ABI alone, so the
# headers of any Python from 3.10 on give a module for all of them.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_Development.Module_FOUND)
  message(STATUS "No headers of Python 3.10 or later: the Python package is not built")
  return()
endif()

add_library(warpkit_python MODULE
  arrays.c bools.c call.c context.c inputs.c module.c outputs.c tensors.c times.c
  dlpack.c flow.c graph.c integrate.c occupancy.c select.c sort.c vector.c)
target_include_directories(warpkit_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(warpkit_python PRIVATE warpkit_flags warpkit_shared)
# CPython's and NumPy's tables hold functions as void pointers.
set_property(SOURCE call.c context.c APPEND PROPERTY COMPILE_OPTIONS -Wno-pedantic)
target_link_options(warpkit_python PRIVATE LINKER:--as-needed)
set_target_properties(warpkit_python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

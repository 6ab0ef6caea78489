set(host bind.c grid.c integral.c launch.c missed_peak.c parts.c qmc.c run.c samples.c sobol.c cuda/compile.c
         adaptive/first_mesh.c adaptive/hidden.c adaptive/panels.c adaptive/refine.c
         adaptive/sampling.c adaptive/singular.c sweep/leftovers.c sweep/shared_mesh.c sweep/sweep.c)
warpkit_sources(${host} opencl/formula.c CUDA cuda/interpreter.cu)
warpkit_opencl_kernels(opencl/integrate.cl)

# A fused multiply-add rounds once where the other back end rounds twice.
set_source_files_properties(${host} TARGET_DIRECTORY warpkit_objects PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math;-fno-math-errno"
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
set_source_files_properties(cuda/interpreter.cu TARGET_DIRECTORY warpkit_objects
                            PROPERTIES COMPILE_OPTIONS --fmad=false)

if(WARPKIT_SANITIZE)
  set_property(SOURCE ${host} TARGET_DIRECTORY warpkit_objects APPEND PROPERTY COMPILE_OPTIONS -g1)
endif()

# The kernels that nvcc builds around the interpreter are also the text that NVRTC is given.
set(text "")
foreach(file ../expr/special.h points.h cuda/kernels.cuh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} part)
  string(APPEND text "${part}")
endforeach()
string(REGEX REPLACE "\n#include [^\n]*" "" text "${text}")
string(HEX "${text}" bytes)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/integrate_kernels.inc CONTENT "${bytes}\n")

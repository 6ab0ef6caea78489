set(rows cpu/portable_32.c cpu/portable_64.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND rows cpu/avx2_32.c cpu/avx2_64.c cpu/avx512_32.c cpu/avx512_64.c)
endif()
set(host fields.c fingerprint.c geometry.c inlet.c obstacles.c plan.c run.c setup.c statistics.c trace.c
  cpu/back_end.c cpu/sample_32.c cpu/sample_64.c opencl/kernels_32.c opencl/kernels_64.c ${rows})
set(kernels cuda/f16.cu cuda/f32.cu cuda/f64.cu)
warpkit_sources(${host} gpu.c slabs.c CUDA ${kernels} cuda/passes.c)
warpkit_opencl_kernels(opencl/flow.cl)

# All back ends fuse the multiply-adds that collision.h names and no others, and flush subnormals.
set_source_files_properties(${host} TARGET_DIRECTORY warpkit_objects
                            PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno")
set_source_files_properties(${kernels} TARGET_DIRECTORY warpkit_objects
                            PROPERTIES COMPILE_OPTIONS "--fmad=false;--ftz=true")
if(WARPKIT_SANITIZE)
  set_property(SOURCE ${host} TARGET_DIRECTORY warpkit_objects APPEND PROPERTY COMPILE_OPTIONS -g1)
endif()
warpkit_sources(cuts.c mesh.c oscillation.c shapes.c signal.c slab_plan.c spin.c surface.c window.c cpu/cells.c)

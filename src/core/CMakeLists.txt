warpkit_sources(
  context.c cpu.c devices.c free_memory.c memory.c placement.c process.c types.c
  cost/built_in.c cost/choice.c cost/explain.c cost/model.c cost/stored.c
  GPU gpu_probe.cu gpu_runtime.c gpu_transfer.c
  NO_GPU gpu_absent.c)

# Compiling and loading kernels at run time.
warpkit_sources(cache.c nvrtc.c GPU module.c NO_GPU module_absent.c)
if(WARPKIT_HAVE_CUDA)
  set_source_files_properties(nvrtc.c TARGET_DIRECTORY warpkit_objects PROPERTIES
    COMPILE_DEFINITIONS WKI_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
endif()

warpkit_sources(string_list.c)

warpkit_sources(registry.c cuda/driver.c cuda/nvrtc.c
  opencl/build.c opencl/devices.c opencl/launch.c opencl/loader.c opencl/memory.c opencl/runtime.c
  CUDA cuda/devices.c cuda/memory.c cuda/module.c cuda/probe.cu cuda/runtime.c cuda/transfer.c)

if(WARPKIT_HAVE_CUDA)
  string(REPLACE ";" "," architectures "${CMAKE_CUDA_ARCHITECTURES}")
  set_source_files_properties(cuda/devices.c TARGET_DIRECTORY warpkit_objects PROPERTIES
    COMPILE_DEFINITIONS
    "WKI_CUDA_ARCHITECTURES=\"${architectures}\";WKI_OLDEST_CAPABILITY=${WARPKIT_OLDEST_CAPABILITY}")
  set_source_files_properties(cuda/nvrtc.c TARGET_DIRECTORY warpkit_objects PROPERTIES
    COMPILE_DEFINITIONS WKI_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
endif()

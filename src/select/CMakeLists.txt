set(host group.c quantiles.c top_k.c cpu/keys.c cpu/quantiles.c cpu/rank.c cpu/top_k.c)
set(kernels cuda/hashing.cu cuda/quantiles.cu cuda/radix_select.cu cuda/tally.cu cuda/top_k.cu)
warpkit_sources(${host} CUDA ${kernels})

# An interpolation must round alike on every back end.
set_source_files_properties(${host} TARGET_DIRECTORY warpkit_objects
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(${kernels} TARGET_DIRECTORY warpkit_objects
                            PROPERTIES COMPILE_OPTIONS --fmad=false)

warpkit_sources(opencl/quantiles.c opencl/top_k.c)
warpkit_opencl_kernels(opencl/quantiles.cl opencl/top_k.cl)

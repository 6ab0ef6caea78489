warpkit_sources(
  context.c cpu.c devices.c memory.c placement.c process.c types.c
  GPU gpu_probe.cu gpu_runtime.c gpu_transfer.c
  NO_GPU gpu_absent.c)

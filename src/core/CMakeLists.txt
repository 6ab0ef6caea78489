warpkit_sources(
  arrays.c cache.c call.c cgroup.c context.c cpu.c device.c devices.c float_mode.c free_memory.c
  memory.c process.c string_list.c threads.c types.c
  placement/built_in.c placement/choice.c placement/explain.c placement/model.c placement/stored.c)
if(warpkit_wrap_regions)
  warpkit_sources(gomp.c)
endif()

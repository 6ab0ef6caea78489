warpkit_sources(
  arrays.c cache.c call.c context.c cpu.c device.c devices.c free_memory.c memory.c process.c
  string_list.c types.c
  placement/built_in.c placement/choice.c placement/explain.c placement/model.c placement/stored.c)

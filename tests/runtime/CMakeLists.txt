warpkit_test(cache SOURCES cache.c)
warpkit_test(nvrtc SOURCES nvrtc.c DEVICES cpu gpu)

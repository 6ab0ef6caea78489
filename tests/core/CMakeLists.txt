warpkit_test(context SOURCES context.c)
warpkit_test(memory SOURCES memory.c DEVICES cpu gpu)
warpkit_test(generate SOURCES generate.c DEVICES cpu gpu)
warpkit_test(conventions SOURCES conventions.c)

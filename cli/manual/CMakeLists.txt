# Each command's man page and shell completions, written from the tables that its parser reads.
find_program(WARPKIT_PYTHON python3 REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${folder})
add_library(warpkit_describe OBJECT describe.c)
target_link_libraries(warpkit_describe PRIVATE warpkit_flags)

foreach(name warpkit warpkit-mpi)
  if(NOT TARGET ${name})
    continue()
  endif()
  # The command's own objects, with another main.
  add_executable(describe_${name} $<TARGET_OBJECTS:warpkit_describe>
                 "$<FILTER:$<TARGET_OBJECTS:${name}>,EXCLUDE,/main\\.c\\.o$>")
  get_target_property(libraries ${name} LINK_LIBRARIES)
  target_link_libraries(describe_${name} PRIVATE ${libraries})
  set_target_properties(describe_${name} PROPERTIES LINKER_LANGUAGE CXX)
  add_dependencies(describe_${name} ${name})

  set(pages ${folder}/${name}.1 ${folder}/${name}.bash ${folder}/${name}.zsh ${folder}/${name}.fish)
  add_custom_command(OUTPUT ${folder}/${name}.json ${pages} VERBATIM
    DEPENDS describe_${name} write.py tables.py man.py shells.py
    COMMAND describe_${name} ${folder}/${name}.json
    COMMAND ${WARPKIT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/write.py ${folder}/${name}.json)
  add_custom_target(${name}_manual ALL DEPENDS ${pages})
endforeach()

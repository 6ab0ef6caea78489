# The static libraries that users get. Each is one object, linked with the CUDA runtime beforehand,
# in which only the wk_ names are global. So it needs no toolkit, and cannot clash with a program's
# own CUDA, CUB or zlib. The tests and the command use the plain archives, for their inner names.
find_program(WARPKIT_GNU_LD NAMES ld.bfd ld REQUIRED)
find_program(WARPKIT_GNU_OBJCOPY objcopy REQUIRED)

# warpkit_seal(NAME FILE_NAME ARCHIVE_TARGET...): the target warpkit::NAME.
function(warpkit_seal name file_name)
  set(folder ${PROJECT_BINARY_DIR}/sealed)
  set(object ${folder}/${file_name}.o)
  set(script ${PROJECT_SOURCE_DIR}/packaging/seal)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  add_custom_command(OUTPUT ${object} DEPENDS ${ARGN} ${script} ${warpkit_merged} VERBATIM
    COMMAND ${script} ${WARPKIT_GNU_LD} ${WARPKIT_GNU_OBJCOPY} ${object} ${warpkit_wrap_streams}
            ${warpkit_wrap_regions}
            --whole-archive ${archives} --no-whole-archive ${warpkit_merged})
  set(target warpkit_sealed_${name})
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${object})
  add_library(warpkit::${name} ALIAS ${target})
  if(WARPKIT_SELF_CONTAINED)
    add_dependencies(${target} warpkit_streams)
  endif()
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name} EXPORT_NAME ${name} LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${folder})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} INTERFACE ${warpkit_left_to_link})
endfunction()

warpkit_seal(static warpkit warpkit_static)
if(WARPKIT_HAVE_MPI)
  warpkit_seal(mpi_static warpkit_mpi warpkit_mpi_static warpkit_static)
  target_link_libraries(warpkit_sealed_mpi_static INTERFACE MPI::MPI_C)
  add_library(warpkit::mpi ALIAS warpkit_mpi_shared)
  warpkit_self_contain(warpkit_mpi_shared)
endif()

# The licences of what is linked in, as far as this machine has their texts.
set(notices ${CMAKE_INSTALL_DOCDIR}/third-party)
foreach(package libfast-float-dev opencl-c-headers libiberty-dev libinih-dev libjansson-dev liblz4-dev libpng-dev
                libutf8proc-dev libzstd-dev zlib1g-dev libgomp1)
  string(REGEX REPLACE "(1g)?-dev$|1$" "" name ${package})
  file(REAL_PATH /usr/share/doc/${package}/copyright text)
  install(FILES ${text} RENAME ${name} DESTINATION ${notices} COMPONENT warpkit OPTIONAL)
endforeach()
if(NOT WARPKIT_HAVE_CUDA)
  return()
endif()

set(toolkit ${CUDAToolkit_BIN_DIR}/..)
file(GLOB texts ${toolkit}/EULA.txt ${toolkit}/LICENSE
     ${toolkit}/dist-info/nvidia_cuda_runtime-*/licenses/License.txt)
if(texts)
  list(GET texts 0 text)
  install(FILES ${text} RENAME cuda DESTINATION ${notices} COMPONENT warpkit)
endif()

# CUB and Thrust carry theirs at the head of each file.
foreach(header cub/device/device_radix_sort.cuh thrust/sort.h)
  string(REGEX MATCH "^[a-z]+" name ${header})
  find_file(WARPKIT_NOTICE_${name} ${header} HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl)
  if(WARPKIT_NOTICE_${name})
    file(READ ${WARPKIT_NOTICE_${name}} text LIMIT 4000)
    string(REGEX REPLACE "\n\n.*" "\n" text "${text}")
    file(CONFIGURE OUTPUT ${name} CONTENT "@text@" @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${notices} COMPONENT warpkit)
  endif()
endforeach()

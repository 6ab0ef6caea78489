# Run by CPack on each package. The command and both libraries hold the same GPU code, which only a
# window wider than CPack's stores once.
foreach(file ${CPACK_PACKAGE_FILES})
  if(file MATCHES "\\.tar\\.xz$")
    execute_process(COMMAND xz -dc ${file} COMMAND xz --lzma2=preset=6,dict=64MiB
                    OUTPUT_FILE ${file}.new COMMAND_ERROR_IS_FATAL ANY)
    file(RENAME ${file}.new ${file})
  endif()
endforeach()

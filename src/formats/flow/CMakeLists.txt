warpkit_sources(
  canvas.c case.c case_file.c checkpoint.c classic.c classic_results.c fields.c history.c ini.c
  ini_values.c job.c job_files.c one_solver.c mask.c obstacles.c pictures.c profiles.c sample.c scales.c stl.c
  text.c)

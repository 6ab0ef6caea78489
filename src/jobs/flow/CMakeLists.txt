warpkit_sources(
  checkpoint.c classic_results.c fields.c folder.c summary.c history.c job.c job_files.c one_solver.c pictures.c
  profiles.c sample.c)

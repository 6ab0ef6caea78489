warpkit_sources(
  canvas.c case.c case_file.c classic.c faces.c openings.c varying.c voxels.c warnings.c wings.c
  ini.c ini_values.c mask.c obstacles.c scales.c stl.c
  text.c)

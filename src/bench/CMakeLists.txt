warpkit_sources(
  bench.c figures.c json.c machine.c power.c run.c schedule.c statistics.c text.c trial.c
  calibration/calibrate.c calibration/sorts.c calibration/spikes.c calibration/workloads.c
  cases/compute.c cases/flows.c cases/graphs.c cases/integrals.c cases/sorts.c cases/suites.c
  cases/selections.c cases/vectors.c
  CUDA cases/cuda/count_hits.cu)

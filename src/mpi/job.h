/* The large files of a job over ranks. Each rank moves its own cells. All are collective and agree;
 * an output, and the targets' outputs, count on rank 0 alone. */
#ifndef WKI_MPI_JOB_H
#define WKI_MPI_JOB_H

#include "jobs/flow/job.h"
#include "mpi/flow.h"

wk_status wki_write_fields_together(wk_flow_job *job, const wki_field_target *targets,
                                    size_t count);

/* sum gets the checksum of all the populations. */
wk_status wki_save_together(wk_flow_job *job, wk_output *output, wki_cell_block block,
                            uint64_t *sum);
wk_status wki_load_together(wk_flow_job *job, wki_cell_block block, uint64_t *sum);

#endif

"""The environment in which tests start MPI ranks, all on this machine."""

MPI_SETTINGS = dict(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",  # the same, from Open MPI 5 on
    OMPI_MCA_hwloc_base_binding_policy="none",
    OMPI_MCA_mpi_yield_when_idle="1",
    # Shared memory and loopback alone, which also spares the search for networks.
    OMPI_MCA_plm="isolated",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="^ofi,openib,tcp,uct,usnic",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_MCA_btl_vader_single_copy_mechanism="none",
    OMPI_MCA_odls_base_sigkill_timeout="0",
    OMP_NUM_THREADS="1",
    # Open MPI keeps memory to the end, from modules that it has unloaded.
    ASAN_OPTIONS="detect_leaks=0",
)

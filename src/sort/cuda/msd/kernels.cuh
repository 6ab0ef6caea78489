/* The launchers of the kernels that depend on the kind of key. Each kind has a file of its own
 * that includes this one, so that they compile side by side. */
#ifndef WKI_MSD_KERNELS_CUH
#define WKI_MSD_KERNELS_CUH

#include "sort/cuda/msd/defer.cuh"
#include "sort/cuda/msd/finish.cuh"
#include "sort/cuda/msd/sampling.cuh"
#include "sort/cuda/msd/tile.cuh"

template <typename Codec, int THREADS> struct launchers {
    using G = geometry<typename Codec::Radix, THREADS>;

    static size_t resident_blocks(const wki_cuda_device *gpu)
    {
        return (size_t)gpu->multiprocessors * G::BLOCKS_PER_SM;
    }

    static cudaError_t whole(const wki_cuda_device *gpu, const wki_msd *msd)
    {
        return launch_chained(gpu, sort_whole<G, Codec>, {1, THREADS, sizeof(sort_space<G>)}, *msd);
    }

    static cudaError_t sample_keys(const wki_cuda_device *gpu, const wki_msd *msd)
    {
        cudaError_t error = launch_chained(gpu, preview<Codec>, {1, SAMPLING_THREADS, 0}, *msd);
        if (error != cudaSuccess)
            return error;
        return launch_chained(gpu, weigh<Codec>,
                              {msd->samples / WKI_SAMPLES_PER_BLOCK, SAMPLING_THREADS, 0}, *msd);
    }

    static cudaError_t group(const wki_cuda_device *gpu, const wki_msd *msd, int round)
    {
        return launch_chained(gpu, group_tiles<G, Codec>,
                              {resident_blocks(gpu), THREADS, sizeof(tile_space<G>)}, *msd, round);
    }

    static cudaError_t finish(const wki_cuda_device *gpu, const wki_msd *msd, int round)
    {
        return launch_chained(gpu, finish_buckets<G, Codec>,
                              {resident_blocks(gpu), THREADS, sizeof(finish_space<G>)}, *msd,
                              round);
    }

    /* A block a tile, so that the GPU deals out their uneven work. */
    static cudaError_t defer(const wki_cuda_device *gpu, const wki_msd *msd, int round)
    {
        return launch_chained(gpu, defer_bins<Codec>,
                              {wki_tiles_of(msd, msd->count), DEFER_THREADS, 0}, *msd, round);
    }

    static wki_msd_kernels all()
    {
        return {THREADS * BINS_PER_THREAD,
                G::CAPACITY,
                G::BLOCKS_PER_SM,
                sizeof(typename G::Radix),
                wki_max(sizeof(tile_space<G>), sizeof(finish_space<G>)),
                whole,
                sample_keys,
                group,
                finish,
                defer};
    }
};

template <typename Codec> static wki_msd_kernels kernels_for(wki_block_size size)
{
    return size == WKI_LONE_BLOCKS ? launchers<Codec, 1024>::all() : launchers<Codec, 512>::all();
}

#endif

/* Formulas on a GPU without NVRTC. The threads of a block go through the steps together, each with
 * its own point, so they never diverge. */
#include "backends/cuda/launch.cuh"
#include "expr/special.h"
#include "integrate/cuda/kernels.cuh"
#include "integrate/launch.h"

/* The top of the stack is kept in a register, and the rest in local memory. */
template <typename real>
static __device__ __attribute__((noinline)) real interpret(const wki_step *steps, int count,
                                                           const real *x)
{
    real below[WKI_STACK_DEPTH];
    int depth = 0;
    real top = 0;
    for (int i = 0; i < count; i++) {
        wki_step step = steps[i];
        if (step.operands == 0) {
            below[depth++] = top;
            top = step.operation == WKI_OP_VARIABLE ? x[step.variable]
                                                    : static_cast<real>(step.number);
            continue;
        }
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): operands come first. */
        real under = step.operands == 2 ? below[--depth] : top;
        real a = step.swapped ? top : under;
        real b = step.swapped ? under : top;
        switch (step.operation) {
#define APPLY(code, name, operands, expression)                                                    \
    case WKI_OP_##code:                                                                            \
        top = static_cast<real>(expression);                                                       \
        break;
            WKI_EACH_OPERATION(APPLY)
        }
    }
    return top;
}

template <typename REAL> struct interpreted {
    using real = REAL;
    static constexpr int MAX_AXES = WKI_MAX_AXES;
    wki_formula formula;

    __device__ int axes(int count) const
    {
        return count;
    }

    __device__ real operator()(const real *x) const
    {
        return interpret(formula.steps, formula.count, x);
    }
};

/* Spares a copy of the job, which is indexed by a variable, in local memory. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define IN_PLACE __grid_constant__
#else
#define IN_PLACE
#endif

#define DEFINE(name, job_type, threads)                                                            \
    template <typename real>                                                                       \
    static __global__ void __launch_bounds__(threads)                                              \
        interpreted_##name(const IN_PLACE job_type job, wki_formula formula)                       \
    {                                                                                              \
        name(job, interpreted<real>{formula});                                                     \
    }
WKI_EACH_KERNEL(DEFINE)

template <typename Job>
static cudaError_t launch(wk_context *ctx, void (*kernel)(Job, wki_formula), launch_shape shape,
                          void **arguments)
{
    return launch_kernel(wki_cuda_of(ctx), kernel, shape, *static_cast<Job *>(arguments[0]),
                         *static_cast<wki_formula *>(arguments[1]));
}

wk_status wki_cuda_interpret(wk_context *ctx, wki_code_request request, size_t blocks,
                             void **arguments)
{
    cudaError_t error = cudaSuccess;
#define LAUNCH(name, real, threads)                                                                \
    launch(ctx, interpreted_##name<real>, {blocks, threads, 0}, arguments)
#define IN_F64(name, job_type, threads)                                                            \
    case WKI_KERNEL_##name:                                                                        \
        error = LAUNCH(name, double, threads);                                                     \
        break;
#define IN_EITHER(name, job_type, threads)                                                         \
    case WKI_KERNEL_##name:                                                                        \
        error = request.precision == WK_F32 ? LAUNCH(name, float, threads)                         \
                                            : LAUNCH(name, double, threads);                       \
        break;
    switch (request.kernel) {
        WKI_EACH_GRID_KERNEL(IN_EITHER)
        WKI_EACH_F64_KERNEL(IN_F64)
    default:
        break;
    }
    return wki_cuda_check(ctx, error, "integrating");
}

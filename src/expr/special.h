/* The functions of formulas that C's and CUDA's maths libraries do not both have in one form. The
 * host compiler, nvcc, NVRTC and OpenCL all read this file. */
#ifndef WKI_EXPR_SPECIAL_H
#define WKI_EXPR_SPECIAL_H

#include <math.h>

#ifdef __CUDACC__
#define WKI_SPECIAL static __device__ __attribute__((noinline))
#define wki_lgamma lgamma
#else
#define WKI_SPECIAL static inline

/* lgamma itself writes a global variable. */
static inline double wki_lgamma(double x)
{
    int sign = 0;
    return lgamma_r(x, &sign);
}
#endif

/* The work grows with the order, so higher ones give NaN. */
enum { WKI_BESSEL_MAX_ORDER = 1000 };

#ifndef WKI_OPENCL_C /* which has no jn or yn */
/* J and Y take whole orders; that of -n is (-1)^n times that of n. */
WKI_SPECIAL double wki_bessel_j(double order, double x)
{
    if (order != floor(order) || fabs(order) > WKI_BESSEL_MAX_ORDER)
        return nan("");
    int n = (int)fabs(order);
    return order < 0 && n % 2 ? -jn(n, x) : jn(n, x);
}

WKI_SPECIAL double wki_bessel_y(double order, double x)
{
    if (order != floor(order) || fabs(order) > WKI_BESSEL_MAX_ORDER)
        return nan("");
    int n = (int)fabs(order);
    return order < 0 && n % 2 ? -yn(n, x) : yn(n, x);
}
#endif

/* The power series, whose terms all have one sign. Orders are whole, or above -1. */
WKI_SPECIAL double wki_bessel_i(double order, double x)
{
    order = order == floor(order) ? fabs(order) : order;
    if (!(order > -1 && order <= WKI_BESSEL_MAX_ORDER))
        return nan("");
    double term = pow(x / 2, order) / tgamma(order + 1);
    if (order > 100)
        term = pow(copysign(1.0, x), order) * exp(order * log(fabs(x) / 2) - wki_lgamma(order + 1));
    double sum = term;
    for (int k = 1; fabs(term) > 0x1p-56 * fabs(sum); k++) {
        term *= x * x / (4 * k * (k + order));
        sum += term;
    }
    return sum;
}

/* The integral of exp(-x cosh t) cosh(order t) from 0 to infinity by the trapezoid rule, whose
 * error falls exponentially once the step is below the width of the integrand's peak. */
WKI_SPECIAL double wki_bessel_k(double order, double x)
{
    order = fabs(order);
    if (!(x > 0 && order <= WKI_BESSEL_MAX_ORDER))
        return x == 0 ? 1 / fabs(x) : nan("");
    if (x > 2 * WKI_BESSEL_MAX_ORDER)
        return exp(-x);
    double step = 0.6 / sqrt(8 + x + order);
    double sum = exp(-x) / 2;
    for (int i = 1;; i++) {
        double t = i * step;
        double decay = x * cosh(t);
        double term = (exp(order * t - decay) + exp(-order * t - decay)) / 2;
        sum += term;
        if (term <= 0x1p-56 * sum && decay * tanh(t) > order)
            return sum * step;
    }
}

#endif

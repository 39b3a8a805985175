/* Which vector instructions the build may use. BL_PORTABLE turns all of them off. */
#ifndef BL_VALUE_VECTOR_H
#define BL_VALUE_VECTOR_H

#if defined(__x86_64__) && defined(__GNUC__) && !defined(BL_PORTABLE)
/* Every such CPU has SSE2. AVX2 is chosen at run time. */
#define BL_HAVE_SSE2
#define BL_HAVE_AVX2
#include <emmintrin.h>
#endif

#endif

// The built-in functions of OpenCL C 1.2, on which those of CUDA and HIP stand too.
// Compiled once to bitcode; a kernel links only what it calls, and sees none of these macros or helpers.

#include "overloads.h"

#include "work_item.h"
#include "synchronization.h"
#include "atomic.h"
#include "integer.h"
#include "relational.h"

// Each part of the maths builds on those before it.
#include "exact.h"
#include "precision.h"
#include "exponential.h"
#include "trigonometric.h"
#include "special.h"
#include "geometric.h"

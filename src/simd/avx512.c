#include "avx512.h"

#include "loops/kernels.h"

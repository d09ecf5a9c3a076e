#include "avx2.h"

#include "loops/kernels.h"

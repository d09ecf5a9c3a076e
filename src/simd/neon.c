#include "neon.h"

#include "loops/kernels.h"

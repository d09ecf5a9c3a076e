#include "scalar.h"

#include "loops/kernels.h"

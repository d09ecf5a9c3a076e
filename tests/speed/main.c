#include "suites.h"

int main(void) { return test_workloads() + test_topology() + test_method() > 0; }

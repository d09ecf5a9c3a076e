#include "suites.h"

int main(void) {
    return test_workloads() + test_topology() + test_preemption() + test_method() + test_limits() >
           0;
}

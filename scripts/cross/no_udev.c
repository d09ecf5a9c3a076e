/* Stands in for libudev, which Debian's static hwloc calls and which has no static build. hwloc
 * wants it only to describe disks, and after a NULL from udev_new it calls none of the others. */
#include <stddef.h>

#define ABSENT(name)                                                                               \
    void *name(void);                                                                              \
    void *name(void) { return NULL; }

ABSENT(udev_new)
ABSENT(udev_unref)
ABSENT(udev_device_new_from_subsystem_sysname)
ABSENT(udev_device_get_property_value)
ABSENT(udev_device_unref)

/* Names for the numbers by which a CPU identifies itself. Both give "" for one that they don't
 * know. */
#ifndef MICROARCHITECTURE_H
#define MICROARCHITECTURE_H

const char *microarchitecture_of_x86(const char *vendor, unsigned long family, unsigned long model,
                                     unsigned long stepping);

/* Also gives the name of the core's maker. */
const char *microarchitecture_of_arm(unsigned long implementer, unsigned long part,
                                     const char **maker);

#endif

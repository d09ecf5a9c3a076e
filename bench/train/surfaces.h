/* Losses of two variables, and a rule's descent on one. */
#ifndef SURFACES_H
#define SURFACES_H

#include "spec.h"

typedef struct {
    double x, y;
} point;

typedef struct {
    const char *name, *description;
    double (*loss)(point at, point *gradient);
    point start;
    size_t steps;
    const char *goal; /* what a loss below goal_loss means */
    double goal_loss;
    point view_low, view_high;
    double contour_step;        /* between contours, in the root of the loss */
    double rates[GRADSTEP_EMA]; /* for a spec that names none, in the order of gradstep_rule */
    const char *rules[8];       /* compared unless the user names others; they end with NULL */
} surface;

enum { SURFACE_COUNT = 3 };
extern const surface surfaces[SURFACE_COUNT];

typedef struct {
    const surface *terrain;
    point start;
    size_t steps;
    double noise; /* the standard deviation of what is added to each part of the gradient */
    uint64_t seed;
} descent_setup;

typedef struct {
    point at;
    double loss;
} waypoint;

typedef struct {
    gradstep_config config;
    waypoint *path; /* the start, and then one a step; the caller frees them */
    size_t steps;
    bool diverged;
} descent;

/* Reads a spec for this surface. */
spec surface_spec(const surface *terrain, const char *text);

/* Descents with one seed meet the same noise. */
descent descend(const descent_setup *setup, const spec *rule);

/* The first step with a loss below the goal's; SIZE_MAX if there is none. */
size_t descent_steps_to_goal(const descent *run, const surface *terrain);

/* Measures of the zig-zag: the distance covered, and the turns of more than a right angle
 * (leaving out the trembling of a run that has come to rest). */
double descent_length(const descent *run);
size_t descent_reversals(const descent *run);

#endif

/* The built-in data set. Each class has a few coarse patterns, and an image blends one of them with
 * a fainter pattern of any class and with noise, so that some images are truly ambiguous. */
#include "dataset.h"

#include "cli.h"

enum { TRAIN_COUNT = 12000, TEST_COUNT = 2000 };
enum { SIDE = 28, CELL_SIDE = 4, CELLS = SIDE / CELL_SIDE, CLASSES = 10, PATTERNS = 3 * CLASSES };

typedef struct {
    bool lit[CELLS][CELLS];
} pattern;

static void draw_image(const pattern *own, const pattern *other, random_stream *random,
                       uint8_t *pixels) {
    double own_level = random_between(random, 80, 130);
    double other_level = random_between(random, 0, 110);
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            int row = y / CELL_SIDE, column = x / CELL_SIDE;
            double level = own_level * own->lit[row][column] +
                           other_level * other->lit[row][column] + 50 * random_bell(random);
            pixels[y * SIDE + x] = (uint8_t)(level < 0 ? 0 : level > UINT8_MAX ? UINT8_MAX : level);
        }
    }
}

static examples draw_examples(const pattern *patterns, size_t count, random_stream *random) {
    examples set = {.count = count,
                    .pixels = cli_allocate(count, (size_t)SIDE * SIDE),
                    .labels = cli_allocate(count, sizeof(uint16_t))};
    for (size_t i = 0; i < count; i++) {
        uint64_t own = random_below(random, PATTERNS), other = random_below(random, PATTERNS);
        set.labels[i] = (uint16_t)(own % CLASSES);
        draw_image(&patterns[own], &patterns[other], random, &set.pixels[i * SIDE * SIDE]);
    }
    return set;
}

dataset dataset_generate(void) {
    random_stream random = random_start(0, 0);
    pattern patterns[PATTERNS];
    for (int i = 0; i < PATTERNS; i++)
        for (int cell = 0; cell < CELLS * CELLS; cell++)
            patterns[i].lit[cell / CELLS][cell % CELLS] = random_below(&random, 3) == 0;

    dataset data = {.name = "generated", .inputs = (size_t)SIDE * SIDE, .classes = CLASSES};
    data.train = draw_examples(patterns, TRAIN_COUNT, &random);
    data.test = draw_examples(patterns, TEST_COUNT, &random);
    return data;
}

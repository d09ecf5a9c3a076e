/* A machine's two scores. People quote them, so what they time never changes. */
#ifndef SCORES_H
#define SCORES_H

#include "figures.h"

/* Plain AdamW in f32 on the best variant: one core on SCORE_PARAMS_IN_CACHE parameters, and all
 * cores on SCORE_MODEL. Where that model is not in DRAM, the largest workload that is. */
typedef enum { SCORE_CORE, SCORE_MEMORY, SCORES } score_kind;
enum { SCORE_PARAMS_IN_CACHE = 16384 };
#define SCORE_SPEC "adamw"
#define SCORE_MODEL "gpt2"

/* Among one machine's rows, the one that gives the score; or NULL. */
const result_row *score_row(row_span rows, const char *best_variant, score_kind which);

/* In billions of parameters a second, after "≈" if the row is noisy; "-" for NULL. */
short_text score_text(const result_row *row);

/* A sentence with the scores that the rows have; "" if they have none. */
short_text scores_sentence(row_span rows, const char *best_variant);

#endif

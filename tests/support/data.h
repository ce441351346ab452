/* The reference problems in the folder C3L_TEST_DATA. A test that asks for one is skipped if the
 * variable is not set. */
#ifndef C3L_TESTS_SUPPORT_DATA_H
#define C3L_TESTS_SUPPORT_DATA_H

#include "support/solves.h"

const char *data_path(const char *folder, const char *name, const char *ending);

/* From FOLDER/NAME.npz, and from FOLDER/NAME.answer.npz. */
dense stored_matrix(const char *folder, const char *name, const char *entry);
dense stored_answer(const char *folder, const char *name, const char *entry);
plant stored_plant(const char *folder, const char *name);

/* Calls `check` on the cells of each row of FOLDER/NAME.csv under its header; counts the rows. */
int for_each_row(const char *folder, const char *name, void (*check)(char **cells));

#endif

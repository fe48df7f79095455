/* What the machine code says about the heaviest instructions of a row. */
#pragma once

#include "analysis/rules/locator.h"
#include "plan/rules.h"

/* The percentage of their weight that has the role which `fact` names; NAN without the binary.
 * `spots`, unless it is NULL, gets those that have it, or else the divisions that they wait for. */
double percent_in_role(struct locator *locator, const struct focus *focus, enum fact fact,
                       GArray *spots);

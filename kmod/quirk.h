/* SPDX-License-Identifier: GPL-2.0 */
/* Options that make a stand-in as awkward as some real machine. */
#ifndef TPMU_QUIRK_H
#define TPMU_QUIRK_H

#include "model.h"

/* 1 if the option awkward turns every quirk on, else 0; or a refusal. */
static inline int tpmu_option_awkward(struct tpmu *tpmu)
{
	static const char *const values[] = { "0", "1", NULL };

	return tpmu_option_choice(tpmu, "awkward", values);
}

/* Set @quirk by the option @key, whose values are @off and @on, or else by the option awkward. */
static inline int tpmu_option_quirk(struct tpmu *tpmu, const char *key, const char *off,
				    const char *on, bool *quirk)
{
	const char *const values[] = { off, on, NULL };
	int choice = tpmu_option_awkward(tpmu);

	if (choice >= 0 && tpmu_option(tpmu, key))
		choice = tpmu_option_choice(tpmu, key, values);
	*quirk = choice > 0;
	return min(choice, 0);
}

#endif /* TPMU_QUIRK_H */

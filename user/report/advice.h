/* SPDX-License-Identifier: MIT */
/* The library's messages name no option, as its callers have their own. This puts the command's in. */
#ifndef REPORT_ADVICE_H
#define REPORT_ADVICE_H

#include "base/error.h"

#define ADVICE_MAX sizeof(((struct pmukit_error *)NULL)->message)

/* Write @message to @text, with the option after each phrase that one stands for. Returns @text. */
char *advice_text(const char *message, char text[ADVICE_MAX]);

#endif /* REPORT_ADVICE_H */

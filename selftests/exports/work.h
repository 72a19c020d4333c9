/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EXPORTS_WORK_H
#define EXPORTS_WORK_H

#define ROUNDS 1000

void often(unsigned long i);
void seldom(unsigned long i);
void never(void);
unsigned long work(unsigned long rounds);

#endif /* EXPORTS_WORK_H */

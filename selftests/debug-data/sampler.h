/* SPDX-License-Identifier: GPL-2.0 */
/* A program logs samples of its own registers, and where its objects are, for judge.py. */
#ifndef SAMPLER_H
#define SAMPLER_H

/* From now on, @size bytes at @address are objects of @type. NULL ends that. Returns @address. */
void *note_object(void *address, unsigned long size, const char *type);

#endif /* SAMPLER_H */

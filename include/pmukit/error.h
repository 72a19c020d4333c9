/* SPDX-License-Identifier: MIT */
#ifndef PMUKIT_ERROR_H
#define PMUKIT_ERROR_H

/**
 * struct pmukit_error - why a call failed
 * @code: a positive errno value
 * @column: for an error in a string that the caller passed, its column from 1; else 0
 * @message: one line that names the cause and, where there is one, the cure
 *
 * The library never prints or exits. A function that can fail takes a pointer to this structure
 * as its last argument and returns -@code, or NULL if it returns a pointer. The caller owns the
 * structure, may pass NULL instead, and finds it untouched after a success.
 */
struct pmukit_error {
	int code;
	unsigned int column;
	char message[1016];
};

#endif /* PMUKIT_ERROR_H */

/* SPDX-License-Identifier: MIT */
/* Recordings and programs are mapped, so reading one that has since shrunk raises SIGBUS. */
#ifndef CLI_BUS_ERROR_H
#define CLI_BUS_ERROR_H

/* From now on, such a fault ends the command with STATUS_FAILED and the file's name. */
void explain_bus_errors(void);

#endif /* CLI_BUS_ERROR_H */

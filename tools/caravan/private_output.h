#pragma once

/* Call it before printing a key or token. A shell makes the file of `>FILE` readable by all. */
void make_output_private(void);

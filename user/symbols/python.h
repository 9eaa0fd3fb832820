/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a script that a thread of CPython 3.11 to 3.13 is in. That takes no debug information. */
#ifndef IBUDGET_SYMBOLS_PYTHON_H
#define IBUDGET_SYMBOLS_PYTHON_H

#include "symbols/frames.h"

#define PYTHON_LOOP "_PyEval_EvalFrameDefault"

/* The file that has the interpreter, of any version; or NULL. */
Dwfl_Module *python_interpreter(const struct symbols *symbols);
/* Appends the thread's calls of Python functions, if it has any, innermost first. */
void python_add_frames(GArray *frames, Dwfl_Module *interpreter, const struct thread *thread);

#endif

// SPDX-License-Identifier: GPL-2.0
/* unloader LIBRARY FUNCTION...: loads each library, deletes it, calls its function and unloads it. */
#include <dlfcn.h>

#include "check.h"

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		int (*run)(void);

		CHECK(library);
		SYS(unlink(argv[i]));
		run = dlsym(library, argv[i + 1]);
		CHECK(run);
		run();
		CHECK(!dlclose(library));
	}
	return 0;
}

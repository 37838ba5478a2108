/* Loads, runs and unloads each build of plugin.c in turn. usage: loader SECONDS LIBRARY... */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*run)(double) = library ? dlsym(library, "plugin_run") : NULL;

		if (!run)
			return 1;
		run(strtod(argv[1], NULL));
		dlclose(library);
	}
	return 0;
}

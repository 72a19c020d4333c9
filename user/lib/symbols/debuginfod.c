// SPDX-License-Identifier: MIT
/*
 * Asking the debuginfod servers in $DEBUGINFOD_URLS. The client library brings in libcurl and a
 * TLS library, which would slow every start, so it is loaded only when that variable is set.
 */
#include <dlfcn.h>
#include <unistd.h>

#include "symbols/catalog.h"

#define LIBRARY "libdebuginfod.so.1"

typedef int find_fn(void *client, const unsigned char *id, int id_size, char **path);

static struct {
	void *(*begin)(void);
	void (*end)(void *client);
	find_fn *find_executable;
	find_fn *find_debuginfo;
} library;

#ifdef STATIC_BUILD
#define NO_LIBRARY "a static build cannot ask debuginfod servers"

static void load_library(void)
{
}
#else
#define NO_LIBRARY "debuginfod servers cannot be asked without " LIBRARY

static void load_library(void)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY);

	if (!handle)
		return;
	library.begin = dlsym(handle, "debuginfod_begin");
	library.end = dlsym(handle, "debuginfod_end");
	library.find_executable = dlsym(handle, "debuginfod_find_executable");
	library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo");
}
#endif

static bool is_wanted(void)
{
	const char *urls = secure_getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

static bool is_loaded(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_library);
	return library.begin && library.end && library.find_executable && library.find_debuginfo;
}

const char *debuginfod_obstacle(void)
{
	return is_wanted() && !is_loaded() ? NO_LIBRARY : NULL;
}

bool debuginfod_fetch(enum image_part part, const struct build_id *id, char *path)
{
	char *found = NULL;
	void *client;
	find_fn *find;
	bool ok;
	int fd;

	if (!id->size || !is_wanted() || !is_loaded())
		return false;
	client = library.begin();
	if (!client)
		return false;
	find = part == IMAGE_PART_FILE ? library.find_executable : library.find_debuginfo;
	fd = find(client, id->bytes, id->size, &found);
	library.end(client);
	if (fd < 0)
		return false;
	close(fd);
	ok = format_path(path, "%s", found);
	free(found);
	return ok;
}

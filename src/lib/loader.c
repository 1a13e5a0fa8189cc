#include "lib/loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Tracers call a module by the last part of its path. */
#define FILE_NAME "%s.probes"

static int write_all(int fd, const struct object *object, struct failure *failure)
{
	for (size_t done = 0; done < object->size;) {
		ssize_t written = write(fd, object->bytes + done, object->size - done);
		if (written < 0 && errno != EINTR)
			return failure_set_errno(failure, "cannot write");
		done += written > 0 ? (size_t)written : 0;
	}
	return 0;
}

/* A daemon that has closed its standard streams counts on getting their numbers back. */
static int avoid_standard_streams(int fd)
{
	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	int higher = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), cause = errno;
	close(fd);
	errno = cause;
	return higher;
}

static int open_library(const char *path, int fd, struct loaded_object *loaded,
                        struct failure *failure)
{
	struct link_map *map;
	struct stat file;
	if (fstat(fd, &file) < 0)
		return failure_set_errno(failure, "fstat");
	void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0) {
		*loaded = (struct loaded_object){ handle, map->l_addr, fd, file };
		return 0;
	}
	int result = failure_set(failure, ELIBACC, "%s", dlerror());
	if (handle)
		dlclose(handle);
	return result;
}

static bool names_a_loaded_library(const char *path)
{
	void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	if (handle)
		dlclose(handle);
	return handle;
}

/* A debugger opens this path too, so "self" will not do; nor will getpid(), as /proc may be another
 * namespace's. The loader takes a path that it knows for the library that it has, and one is known
 * if its descriptor was closed behind our back. More slashes make the path a new one. */
static int name_descriptor(int fd, char path[PATH_MAX], struct failure *failure)
{
	char self[16] = "";
	if (readlink("/proc/self", self, sizeof self - 1) < 0)
		return failure_set_errno(failure, "cannot read /proc/self");
	for (size_t end = (size_t)sprintf(path, "/proc/%s/fd", self); end < PATH_MAX - 16; end++) {
		sprintf(path + end, "/%d", fd);
		if (!names_a_loaded_library(path))
			return 0;
	}
	return failure_set(failure, EEXIST, "too many libraries came from descriptor %d", fd);
}

static int load_from_memory(const struct object *object, const char *provider,
                            struct loaded_object *loaded, struct failure *failure)
{
	char path[PATH_MAX];
	/* The slash cuts off the kernel's "memfd:", whose colon no probe description could hold. */
	snprintf(path, sizeof path, "libdscope/" FILE_NAME, provider);
	int fd = avoid_standard_streams(memfd_create(path, MFD_CLOEXEC | MFD_ALLOW_SEALING));
	if (fd < 0)
		return failure_set_errno(failure, "memfd_create");
	if (write_all(fd, object, failure) == 0 && name_descriptor(fd, path, failure) == 0) {
		/* Only against a stray write to a stale descriptor, so it may fail. */
		fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW);
		if (open_library(path, fd, loaded, failure) == 0)
			return 0;
	}
	close(fd);
	return -1;
}

static int load_from_file(const struct object *object, const char *path,
                          struct loaded_object *loaded, struct failure *failure)
{
	int fd = avoid_standard_streams(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
	if (fd < 0)
		return failure_set_errno(failure, "cannot create a file");
	if (write_all(fd, object, failure) == 0 && open_library(path, fd, loaded, failure) == 0)
		return 0;
	close(fd);
	return -1;
}

/* The file goes at once, so that nothing stays behind however the program ends. */
static int load_from_directory(const struct object *object, const char *provider,
                               const char *directory, struct loaded_object *loaded,
                               struct failure *failure)
{
	char path[PATH_MAX + NAME_MAX];
	size_t length = (size_t)snprintf(path, PATH_MAX, "%s/dscope-XXXXXX", directory);
	if (length >= PATH_MAX)
		return failure_set(failure, ENAMETOOLONG, "its name is too long");
	if (!mkdtemp(path))
		return failure_set_errno(failure, "cannot create a directory");
	snprintf(path + length, NAME_MAX, "/" FILE_NAME, provider);
	int result = load_from_file(object, path, loaded, failure);
	unlink(path);
	path[length] = '\0';
	rmdir(path);
	return result;
}

int loader_load(const struct object *object, const char *provider, struct loaded_object *loaded,
                struct failure *failure)
{
	struct rlimit limit;
	/* The write would raise SIGXFSZ, which kills. */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && object->size > limit.rlim_cur)
		return failure_set(failure, EFBIG,
		                   "its %zu bytes exceed the limit on a file's size", object->size);
	if (load_from_memory(object, provider, loaded, failure) == 0)
		return 0;
	const char *directory = secure_getenv("TMPDIR");
	if (!directory || !*directory)
		directory = "/tmp";
	const struct error first = failure->err;
	if (load_from_directory(object, provider, directory, loaded, failure) == 0)
		return 0;
	return error_wrap(&failure->err, "%s; and in %.200s: ", first.message, directory);
}

void loader_unload(struct loaded_object *loaded)
{
	struct stat now;
	dlclose(loaded->handle);
	/* The program may have closed it, and have the number in use for something else. */
	if (fstat(loaded->fd, &now) == 0 && now.st_dev == loaded->file.st_dev &&
	    now.st_ino == loaded->file.st_ino)
		close(loaded->fd);
	*loaded = (struct loaded_object){ 0 };
}

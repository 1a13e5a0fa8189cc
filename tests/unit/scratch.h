/* A temporary directory in which tests build programs. Include it after unit.h. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "image/image.h"

static inline int run_shell(const char *command)
{
	pid_t child = fork();
	if (child == 0) {
		execl("/bin/sh", "sh", "-c", command, (char *)NULL);
		_exit(127);
	}
	int status = -1;
	waitpid(child, &status, 0);
	return status;
}

static inline void remove_scratch(void)
{
	run_shell("rm -rf \"$SCRATCH\"");
}

/* Runs a command in the directory, which becomes the current one. $PROGRAMS is the folder
 * "programs" beside the test's source. */
#define shell(...) shell_beside(__FILE__, xasprintf(__VA_ARGS__))

static inline void shell_beside(const char *source, char *command)
{
	static char directory[] = "/tmp/dscope-unit-XXXXXX";
	const char *known = getenv("SCRATCH");
	if (!known || strcmp(known, directory)) {
		assert_non_null(mkdtemp(directory));
		assert_int_equal(chdir(directory), 0);
		setenv("SCRATCH", directory, 1);
		atexit(remove_scratch);
	}
	char *programs = xasprintf("%.*s/programs", (int)(strrchr(source, '/') - source), source);
	setenv("PROGRAMS", programs, 1);
	free(programs);
	if (run_shell(command) != 0)
		fail_msg("failed: %s", command);
	free(command);
}

static inline void need_program(const char *name)
{
	char *command = xasprintf("command -v %s >/dev/null", name);
	int status = run_shell(command);
	free(command);
	if (status != 0) {
		print_message("%s is not installed\n", name);
		skip();
	}
}

static inline struct image *open_image(const char *path)
{
	struct image *image = NULL;
	struct error err;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (image_create(fd, path, "", &image, &err) < 0)
		fail_msg("%s", err.message);
	close(fd);
	return image;
}

static inline uint64_t address_of(struct image *image, const char *name)
{
	struct image_symbol symbol = { 0 };
	if (!image_find_symbol(image, name, &symbol))
		fail_msg("%s has no symbol %s", image_path(image), name);
	return symbol.address;
}

static inline const struct image_function *function_named(struct image *image, const char *name)
{
	const struct image_function *function = image_function_at(image, address_of(image, name));
	assert_non_null(function);
	return function;
}

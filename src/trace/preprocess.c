#include "trace/preprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "lang/lang.h"
#include "lang/version.h"

typedef VEC(const char *) word_list;

/* cpp cannot read the file itself: it would refuse a #! line, and a pipe can be read only once. */
static int write_input(int fd, const struct script_source *source, struct error *err)
{
	struct buffer input = { 0 };
	buffer_printf(&input, "#line 1 \"");
	for (const char *c = source->path ? source->path : NAMELESS_SOURCE; *c; c++)
		buffer_printf(&input, strchr("\"\\\n\r", *c) ? "\\%03o" : "%c", *c);
	buffer_printf(&input, "\"\n");
	char *text = xstrdup((const char *)source->text.bytes), *start = text;
	source_clean(text, source->text.size);
	if (strncmp(text, "#!", 2) == 0)
		start = strchrnul(text, '\n');
	bool is_written = dprintf(fd, "%s%s\n", buffer_text(&input), start) >= 0;
	int result = is_written ? 0 : error_set_errno(err, errno, "cannot hold it for cpp");
	free(text);
	buffer_deinit(&input);
	return result;
}

static void add_words(word_list *words, const struct cpp_options *options, const char *path,
                      struct arena *arena)
{
	/* __GNUC__ stays: without it, the system's headers drop the attributes that decide layouts.
	 */
	static const char *const for_any[] = {
		"-D__SUNW_D=1",
		"-D__SUNW_D_64=1",
		"-D__dscope=1",
	};
	/* The first leaves a pasted quotation mark for the lexer to explain. The second keeps line
	 * markers out of a description that holds a system header's macro. */
	static const char *const for_gcc[] = { "-fno-extended-identifiers",
		                               "-ftrack-macro-expansion=0" };
	const text_list *programs = &options->programs;
	vec_push(words, programs->count ? programs->items[programs->count - 1] : "cpp");
	for (size_t i = 0; i < ARRAY_LENGTH(for_any); i++)
		vec_push(words, for_any[i]);
	for (size_t i = 0; !programs->count && i < ARRAY_LENGTH(for_gcc); i++)
		vec_push(words, for_gcc[i]);
	vec_push(words, arena_printf(arena, "-D__SUNW_D_VERSION=0x%08x", LANGUAGE_VERSION_NEWEST));
	vec_push(words, options->dialect == CPP_TRADITIONAL ? "-traditional-cpp" : "-std=gnu99");
	if (options->lists_headers)
		vec_push(words, "-H");
	vec_push(words, "-iquote");
	vec_push(words, dirname(arena_strdup(arena, path ? path : "")));
	vec_push(words, "-iquote.");
	vec_for_each(argument, &options->arguments) {
		bool is_one_word =
			strncmp(*argument, "-D", 2) == 0 || strncmp(*argument, "-I", 2) == 0;
		char *rest = arena_strdup(arena, *argument);
		for (char *word; (word = strsep(&rest, is_one_word ? "" : " "));)
			if (*word)
				vec_push(words, word);
	}
	/* As "-", it would have the working directory searched before the script's. */
	vec_push(words, "/dev/stdin");
	vec_push(words, NULL);
}

static int start(const word_list *words, int input, int output, pid_t *pid, struct error *err)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	/* If that is inherited as ignored, there is no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	int failure =
		posix_spawnp(pid, words->items[0], &actions, NULL, (char **)words->items, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (failure)
		return error_set(err,
		                 "cannot run the preprocessor %s: %s; install cpp, or name one "
		                 "with -x cpppath",
		                 words->items[0], strerror(failure));
	return 0;
}

static int run(const word_list *words, int input, struct buffer *out, struct error *err)
{
	int ends[2], status = 0;
	pid_t pid;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_set_errno(err, errno, "cannot make a pipe for cpp");
	int result = start(words, input, ends[1], &pid, err);
	close(ends[1]);
	if (result < 0) {
		close(ends[0]);
		return -1;
	}
	if (buffer_read_up_to(out, ends[0], SOURCE_SIZE_MAX + 1) < 0)
		result = error_set_errno(err, errno, "cannot read the preprocessor's output");
	else if (out->size > SOURCE_SIZE_MAX)
		result = error_set(
			err,
			"once preprocessed, it is larger than the limit of " SOURCE_SIZE_MAX_TEXT);
	if (result < 0)
		kill(pid, SIGKILL);
	close(ends[0]);
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return result == 0 && status ? error_set(err, "the preprocessor has refused it") : result;
}

int preprocess(const struct cpp_options *options, const struct script_source *source,
               struct buffer *out, struct error *err)
{
	int input = memfd_create("script", MFD_CLOEXEC);
	if (input < 0)
		return error_set_errno(err, errno, "cannot hold it for cpp");
	struct arena arena = { 0 };
	word_list words = { 0 };
	add_words(&words, options, source->path, &arena);
	int result = write_input(input, source, err) < 0 ? -1 : run(&words, input, out, err);
	vec_deinit(&words);
	arena_deinit(&arena);
	close(input);
	return result;
}

/* All files are written to a folder of their own inside the destination, and then moved into place.
 * What they replace waits in that folder, to come back if a later move fails. */
#include "gen/manifest/files.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

struct move {
	const char *target, *fresh, *former;
	bool replaced, placed;
};

struct transaction {
	struct arena arena;
	VEC(const char *) made_directories; /* outermost first */
	const char *stage;
	VEC(struct move) moves;
};

struct buffer *generated_files_add(struct generated_files *files, const char *stem,
                                   const char *suffix)
{
	struct generated_file *file = xcalloc(1, sizeof *file);
	file->name = xasprintf("%s%s", stem, suffix);
	vec_push(&files->list, file);
	return &file->text;
}

static int make_directories(struct transaction *t, const char *directory, struct error *err)
{
	for (const char *end = directory; *end;) {
		end = strchrnul(end + 1, '/');
		const char *path = arena_strndup(&t->arena, directory, end - directory);
		if (mkdir(path, 0777) == 0)
			vec_push(&t->made_directories, path);
		else if (errno != EEXIST)
			return error_set_errno(err, errno, "cannot create %s", path);
	}
	t->stage = mkdtemp(arena_printf(&t->arena, "%s/.dscope-XXXXXX", directory));
	return t->stage ? 0 : error_set_errno(err, errno, "cannot write in %s", directory);
}

static int write_fresh(const struct move *move, const struct buffer *text, struct error *err)
{
	FILE *file = fopen(move->fresh, "wxe");
	bool is_written = file && fwrite(text->bytes, 1, text->size, file) == text->size;
	if (!file || fclose(file) != 0 || !is_written)
		return error_set_errno(err, errno, "cannot write %s", move->target);
	return 0;
}

static int place(struct move *move, struct error *err)
{
	struct stat status;
	if (lstat(move->target, &status) == 0 && S_ISDIR(status.st_mode))
		return error_set_errno(err, EISDIR, "cannot replace %s", move->target);
	move->replaced = rename(move->target, move->former) == 0;
	move->placed =
		(move->replaced || errno == ENOENT) && rename(move->fresh, move->target) == 0;
	return move->placed ? 0 : error_set_errno(err, errno, "cannot replace %s", move->target);
}

static int perform(struct transaction *t, const struct generated_files *files,
                   const char *directory, struct error *err)
{
	if (make_directories(t, directory, err) < 0)
		return -1;
	vec_for_each(file, &files->list) {
		const char *name = (*file)->name;
		struct move move = {
			.target = arena_printf(&t->arena, "%s/%s", directory, name),
			.fresh = arena_printf(&t->arena, "%s/%s.new", t->stage, name),
			.former = arena_printf(&t->arena, "%s/%s.old", t->stage, name),
		};
		vec_push(&t->moves, move);
		if (write_fresh(&move, &(*file)->text, err) < 0)
			return -1;
	}
	vec_for_each(move, &t->moves)
		if (place(move, err) < 0)
			return -1;
	return 0;
}

static void finish(struct transaction *t, bool undoes)
{
	vec_for_each(move, &t->moves) {
		unlink(move->fresh);
		if (!undoes)
			unlink(move->former);
		else if (move->replaced)
			rename(move->former, move->target);
		else if (move->placed)
			unlink(move->target);
	}
	if (t->stage)
		rmdir(t->stage);
	while (undoes && t->made_directories.count)
		rmdir(t->made_directories.items[--t->made_directories.count]);
	vec_deinit(&t->moves);
	vec_deinit(&t->made_directories);
	arena_deinit(&t->arena);
}

int generated_files_write(const struct generated_files *files, const char *directory,
                          struct error *err)
{
	/* A build that is interrupted gets all of the files, or none. */
	sigset_t all, before;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	struct transaction transaction = { 0 };
	int result = perform(&transaction, files, directory, err);
	finish(&transaction, result < 0);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}

void generated_files_deinit(struct generated_files *files)
{
	vec_for_each(file, &files->list) {
		free((*file)->name);
		buffer_deinit(&(*file)->text);
		free(*file);
	}
	vec_deinit(&files->list);
}

#include "target/privilege.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "target/procfs.h"

static uint64_t status_number(pid_t tid, const char *field, int base)
{
	uint64_t value = 0;
	procfs_status(tid, field, base, &value);
	return value;
}

bool privilege_is_ours(int capability)
{
	return status_number(getpid(), "CapEff", 16) >> capability & 1;
}

static bool grants_capabilities(pid_t tid, const char *path)
{
	struct vfs_ns_cap_data file = { 0 };
	if (getxattr(path, XATTR_NAME_CAPS, &file, sizeof file) <= 0)
		return false;
	uint64_t permitted = file.data[0].permitted | (uint64_t)file.data[1].permitted << 32;
	uint64_t inheritable = file.data[0].inheritable | (uint64_t)file.data[1].inheritable << 32;
	return (permitted & status_number(tid, "CapBnd", 16)) ||
	       (inheritable & status_number(tid, "CapInh", 16));
}

static const char *find_gain(pid_t tid, const char *path)
{
	struct stat file;
	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return NULL;
	if (file.st_mode & S_ISUID && file.st_uid != status_number(tid, "Uid", 10))
		return "is setuid";
	if (file.st_mode & S_ISGID && file.st_mode & S_IXGRP &&
	    file.st_gid != status_number(tid, "Gid", 10))
		return "is setgid";
	return grants_capabilities(tid, path) ? "has file capabilities" : NULL;
}

const char *privilege_at_stake(pid_t tid, const char *path)
{
	const char *gain = find_gain(tid, path);
	struct statvfs mount;
	if (!gain || access(path, X_OK) < 0 || privilege_is_ours(CAP_SYS_PTRACE) ||
	    status_number(tid, "NoNewPrivs", 10) ||
	    (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
		return NULL;
	return gain;
}

static char *path_for(pid_t tid, int directory, const char *name)
{
	static const char self[] = "/proc/self/";
	if (strncmp(name, self, strlen(self)) == 0)
		return xasprintf("/proc/%d/%s", tid, name + strlen(self));
	if (*name == '/')
		return xasprintf("/proc/%d/root%s", tid, name);
	if (directory == AT_FDCWD)
		return xasprintf("/proc/%d/cwd/%s", tid, name);
	return xasprintf("/proc/%d/fd/%d%s%s", tid, directory, *name ? "/" : "", name);
}

char *privilege_read_interpreter(const char *path, char line[SCRIPT_LINE_MAX], char **arguments)
{
	struct stat file;
	/* To open a device may have effects. */
	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return NULL;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return NULL;
	ssize_t size = read(fd, line, SCRIPT_LINE_MAX - 1);
	close(fd);
	if (size < 2 || line[0] != '#' || line[1] != '!')
		return NULL;
	line[size] = '\0';
	line[strcspn(line, "\n")] = '\0';
	*arguments = line + 2 + strspn(line + 2, " \t");
	return strsep(arguments, " \t");
}

char *privilege_find_program(pid_t tid, int directory, const char *name)
{
	char line[SCRIPT_LINE_MAX], *arguments, *path = path_for(tid, directory, name);
	for (int depth = 0; depth < SCRIPT_DEPTH_MAX &&
	                    (name = privilege_read_interpreter(path, line, &arguments));
	     depth++) {
		free(path);
		path = path_for(tid, AT_FDCWD, name);
	}
	return path;
}

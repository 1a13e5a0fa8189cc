/* A small file is copied, which also keeps it from being overwritten in place. A large one is sent
 * as a descriptor, and so is not read unless a frame lies in it. Descriptors are rationed: those
 * in flight count against a limit that the user's other processes share. */
#include "names/depot.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "image/extract.h"
#include "names/parcel.h"
#include "target/procfs.h"

#define LOG_SIZE (UINT64_C(1) << 32)

enum {
	LOG_SHARE = 16,       /* of a limit on address space */
	RESERVE_SHARE = 8,    /* of the log, which extracts leave to the other parcels */
	DESCRIPTOR_SHARE = 8, /* of the limit on them, for files and again for folders */
	DESCRIPTORS_MAX = 64,
	SMALL_EXTRACT = 1 << 20
};

struct log {
	size_t size;
	uint8_t bytes[];
};

struct depot {
	struct log *log;
	size_t mapped, read;
	int sockets[2]; /* the front end's, and the supervisor's */
	pthread_mutex_t lock;
	unsigned spare_for_files, spare_for_folders;
	struct map folders; /* those that the front end has */
};

static uint64_t share_of_limit(int resource, unsigned share, uint64_t most)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	getrlimit(resource, &limit);
	return MIN(limit.rlim_cur / share, most);
}

/* Whether it is new. */
static bool note_folder(struct depot *depot, const struct stat *status)
{
	const uint64_t key[] = { status->st_dev, status->st_ino };
	bool is_new = !map_get(&depot->folders, key, sizeof key);
	map_put(&depot->folders, key, sizeof key, depot);
	return is_new;
}

int depot_create(struct depot **out, struct error *err)
{
	struct depot *depot = xcalloc(1, sizeof *depot);
	struct stat ours;
	*depot = (struct depot){ .mapped = share_of_limit(RLIMIT_AS, LOG_SHARE, LOG_SIZE),
		                 .sockets = { -1, -1 },
		                 .lock = PTHREAD_MUTEX_INITIALIZER };
	depot->spare_for_files = depot->spare_for_folders =
		share_of_limit(RLIMIT_NOFILE, DESCRIPTOR_SHARE, DESCRIPTORS_MAX);
	depot->log = mmap(NULL, depot->mapped, PROT_READ | PROT_WRITE,
	                  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (depot->log == MAP_FAILED ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, depot->sockets) <
	            0) {
		int failure = errno;
		depot_destroy(depot);
		return error_set_errno(err, failure, "cannot make room for symbols (see `ulimit`)");
	}
	madvise(depot->log, depot->mapped, MADV_DONTDUMP);
	if (stat("/tmp", &ours) == 0)
		note_folder(depot, &ours);
	*out = depot;
	return 0;
}

void depot_destroy(struct depot *depot)
{
	if (!depot)
		return;
	if (depot->log != MAP_FAILED)
		munmap(depot->log, depot->mapped);
	for (size_t i = 0; i < ARRAY_LENGTH(depot->sockets); i++)
		if (depot->sockets[i] >= 0)
			close(depot->sockets[i]);
	map_deinit(&depot->folders);
	free(depot);
}

/* Sends `*fd`, or if that is -1 receives it. */
static bool pass_descriptor(const struct depot *depot, int *fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof *fd)];
	} control = { .header = { CMSG_LEN(sizeof *fd), SOL_SOCKET, SCM_RIGHTS } };
	char byte = 0;
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
		                  .msg_iovlen = 1,
		                  .msg_control = &control,
		                  .msg_controllen = sizeof control };
	memcpy(CMSG_DATA(&control.header), fd, sizeof *fd);
	if (*fd >= 0)
		return sendmsg(depot->sockets[1], &message, MSG_NOSIGNAL) == 1;
	if (recvmsg(depot->sockets[0], &message, MSG_CMSG_CLOEXEC) != 1 || !message.msg_controllen)
		return false;
	memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
	return true;
}

static bool send_rationed(const struct depot *depot, int fd, unsigned *spare)
{
	bool is_sent = fd >= 0 && *spare && pass_descriptor(depot, &fd);
	*spare -= is_sent;
	return is_sent;
}

/* Where the contents of the next parcel go; NULL if it does not fit. */
static uint8_t *room_for(const struct depot *depot, size_t size)
{
	size_t left = depot->mapped - sizeof *depot->log - depot->log->size;
	return sizeof(struct parcel) + size <= left
	               ? depot->log->bytes + depot->log->size + sizeof(struct parcel)
	               : NULL;
}

static void publish(struct depot *depot, const struct parcel *parcel)
{
	struct log *log = depot->log;
	memcpy(log->bytes + log->size, parcel, sizeof *parcel);
	__atomic_store_n(&log->size, log->size + sizeof *parcel + parcel->size, __ATOMIC_RELEASE);
}

static void put_image(struct depot *depot, struct parcel parcel, struct image *image,
                      const char *name)
{
	static const char no_room[] = "the room for symbols is used up";
	static const char changed[] = "it was overwritten while it was being read";
	const char *path = image_path(image);
	size_t extract = image_extract_size(image);
	struct stat status;
	parcel.size = strlen(name) + strlen(path) + 2;
	char *room = (char *)room_for(depot, parcel.size + MAX(sizeof no_room, sizeof changed));
	if (!room)
		return;
	room = stpcpy(stpcpy(room, name) + 1, path) + 1;
	bool fits = room_for(depot, parcel.size + extract + depot->mapped / RESERVE_SHARE);
	if ((extract > SMALL_EXTRACT || !fits) && fstat(image_descriptor(image), &status) == 0 &&
	    send_rationed(depot, image_descriptor(image), &depot->spare_for_files)) {
		parcel.has_descriptor = true;
		parcel.version = file_version_of(&status);
	} else if (fits && image_extract(image, (uint8_t *)room)) {
		parcel.size += extract;
	} else if (parcel.kind == PARCEL_FILE) {
		parcel.kind = PARCEL_LOST_FILE;
		parcel.size += stpcpy(room, fits ? changed : no_room) + 1 - room;
	} else {
		return;
	}
	publish(depot, &parcel);
}

void depot_put_file(struct depot *depot, uint32_t number, struct image *image, const char *name)
{
	struct image *debug_file = image_find_debug_file(image);
	pthread_mutex_lock(&depot->lock);
	put_image(depot, (struct parcel){ .kind = PARCEL_FILE, .number = number }, image, name);
	if (debug_file)
		put_image(depot, (struct parcel){ .kind = PARCEL_DEBUG_FILE, .number = number },
		          debug_file, name);
	pthread_mutex_unlock(&depot->lock);
	image_destroy(debug_file);
}

/* The last of the numbers on the line of the status file that begins with `field`. */
static long last_number(const char *status, const char *field, long otherwise)
{
	const char *line = strstr(status, field);
	if (!line)
		return otherwise;
	const char *last = memrchr(line, '\t', strchrnul(line + 1, '\n') - line);
	return last ? strtol(last, NULL, 10) : otherwise;
}

static void identify(pid_t tid, struct map_origin *origin)
{
	struct buffer status = { 0 };
	procfs_read(tid, "status", &status);
	origin->pid = (pid_t)last_number(buffer_text(&status), "\nTgid:", tid);
	origin->inner_pid = (pid_t)last_number(buffer_text(&status), "\nNStgid:", origin->pid);
	origin->owner = (uid_t)last_number(buffer_text(&status), "\nUid:", 0);
	buffer_deinit(&status);
}

/* On the clock of files' times, which lags by up to a tick. */
static int64_t time_of_birth(pid_t pid)
{
	struct process_facts facts;
	struct timespec real, up;
	if (!procfs_facts(pid, &facts))
		return 0;
	clock_gettime(CLOCK_REALTIME_COARSE, &real);
	clock_gettime(CLOCK_BOOTTIME, &up);
	return (real.tv_sec - up.tv_sec) * NS_PER_SECOND + real.tv_nsec - up.tv_nsec +
	       ((int64_t)facts.start_time - 1) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

void depot_put_process(struct depot *depot, const struct depot_process *process)
{
	struct parcel parcel = { .kind = PARCEL_PROCESS,
		                 .number = process->number,
		                 .parent = process->parent };
	struct stat status;
	identify(process->tid, &parcel.origin);
	int folder = procfs_open(process->tid, "root/tmp", O_PATH | O_DIRECTORY);
	pthread_mutex_lock(&depot->lock);
	if (folder >= 0 && fstat(folder, &status) == 0) {
		parcel.origin.folder_device = status.st_dev;
		parcel.origin.folder_inode = status.st_ino;
		map_origin_find_stale(&parcel.origin, folder,
		                      process->has_not_run ? INT64_MAX
		                                           : time_of_birth(parcel.origin.pid));
		if (note_folder(depot, &status) && room_for(depot, 0) &&
		    send_rationed(depot, folder, &depot->spare_for_folders))
			publish(depot,
			        &(struct parcel){ .kind = PARCEL_FOLDER, .has_descriptor = true });
	}
	if (room_for(depot, 0))
		publish(depot, &parcel);
	pthread_mutex_unlock(&depot->lock);
	if (folder >= 0)
		close(folder);
}

bool depot_take(struct depot *depot, struct parcel *parcel, struct cursor *contents, int *fd)
{
	if (depot->read == __atomic_load_n(&depot->log->size, __ATOMIC_ACQUIRE))
		return false;
	const uint8_t *bytes = depot->log->bytes + depot->read;
	memcpy(parcel, bytes, sizeof *parcel);
	*contents = cursor_over(bytes + sizeof *parcel, parcel->size);
	depot->read += sizeof *parcel + parcel->size;
	*fd = -1;
	if (parcel->has_descriptor)
		pass_descriptor(depot, fd);
	return true;
}

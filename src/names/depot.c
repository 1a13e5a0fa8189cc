/* A small file is copied, which also keeps it from being overwritten in place. A large one is sent
 * as a descriptor, and so is not read unless a frame lies in it. Descriptors are rationed: those
 * in flight count against a limit that the user's other processes share. */
#include "names/depot.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/map.h"
#include "base/shared_memory.h"
#include "image/extract.h"
#include "names/parcel.h"

enum {
	LOG_SIZE = 1 << 30,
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
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	getrlimit(RLIMIT_NOFILE, &limit);
	*depot = (struct depot){ .mapped = LOG_SIZE,
		                 .sockets = { -1, -1 },
		                 .lock = PTHREAD_MUTEX_INITIALIZER };
	depot->spare_for_files = depot->spare_for_folders =
		MIN(limit.rlim_cur / DESCRIPTOR_SHARE, DESCRIPTORS_MAX);
	depot->log = shared_memory_reserve(&depot->mapped);
	if (!depot->log || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
	                              depot->sockets) < 0) {
		int failure = errno;
		depot_destroy(depot);
		return error_set_errno(err, failure, "cannot make room for symbols (see `ulimit`)");
	}
	if (stat("/tmp", &ours) == 0)
		note_folder(depot, &ours);
	*out = depot;
	return 0;
}

void depot_destroy(struct depot *depot)
{
	if (!depot)
		return;
	if (depot->log)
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
	/* What has been read is compared, when the file is met again, to tell if it is the same. */
	image_build_id(image);
	struct image *debug_file = image_find_debug_file(image);
	pthread_mutex_lock(&depot->lock);
	put_image(depot, (struct parcel){ .kind = PARCEL_FILE, .number = number }, image, name);
	if (debug_file)
		put_image(depot, (struct parcel){ .kind = PARCEL_DEBUG_FILE, .number = number },
		          debug_file, name);
	pthread_mutex_unlock(&depot->lock);
	image_destroy(debug_file);
}

void depot_put_process(struct depot *depot, const struct depot_process *process)
{
	struct parcel parcel = { .kind = PARCEL_PROCESS,
		                 .number = process->number,
		                 .parent = process->parent,
		                 .origin = { process->pid, process->inner_pid, process->owner } };
	struct stat status;
	int folder = process->folder;
	pthread_mutex_lock(&depot->lock);
	if (folder >= 0 && fstat(folder, &status) == 0) {
		parcel.origin.folder_device = status.st_dev;
		parcel.origin.folder_inode = status.st_ino;
		map_origin_find_stale(&parcel.origin, folder, process->began);
		if (note_folder(depot, &status) && room_for(depot, 0) &&
		    send_rationed(depot, folder, &depot->spare_for_folders))
			publish(depot,
			        &(struct parcel){ .kind = PARCEL_FOLDER, .has_descriptor = true });
	}
	if (room_for(depot, 0))
		publish(depot, &parcel);
	pthread_mutex_unlock(&depot->lock);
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

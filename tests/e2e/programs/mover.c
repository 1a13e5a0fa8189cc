/* Usage: mover ROUNDS. Keeps the kernel busy with calls that a stop would cut short or make fail,
 * and requires that none is. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common.h"

enum {
	SIZE = 4 << 20
};

static char bytes[SIZE], received[SIZE];
static int sockets[2], pipe_ends[2];
static long rounds;

#define WHOLE(call) require((call) == SIZE, #call)

static void *receive(void *unused)
{
	struct iovec part = { received, SIZE };
	for (long round = 0; round < rounds; round++) {
		WHOLE(recvmsg(sockets[1], &(struct msghdr){ .msg_iov = &part, .msg_iovlen = 1 },
		              MSG_WAITALL));
		for (long left = SIZE, got; left; left -= got)
			require((got = read(pipe_ends[0], received, left)) > 0, "read from a pipe");
	}
	return unused;
}

int main(int argc, char **argv)
{
	int zeros = open("/dev/zero", O_RDONLY), poller = epoll_create1(0);
	int from = memfd_create("from", 0), to = memfd_create("to", 0);
	struct threads threads;
	rounds = number_argument(argc, argv, 1, 1);
	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) && !pipe(pipe_ends), "the channels");
	WHOLE(write(from, bytes, SIZE));
	threads_start(&threads, 1, receive);
	for (long round = 0; round < rounds; round++) {
		off_t read_up_to = 0, copied_from = 0, copied_to = 0;
		WHOLE(read(zeros, bytes, SIZE));
		WHOLE(pread(zeros, bytes, SIZE, 0));
		WHOLE(readv(zeros, &(struct iovec){ bytes, SIZE }, 1));
		WHOLE(write(sockets[0], bytes, SIZE));
		WHOLE(write(pipe_ends[1], bytes, SIZE));
		lseek(to, 0, SEEK_SET);
		WHOLE(sendfile(to, from, &read_up_to, SIZE));
		WHOLE(copy_file_range(from, &copied_from, to, &copied_to, SIZE, 0));
		require(read_up_to == SIZE && copied_from == SIZE && copied_to == SIZE, "offsets");
		require(epoll_wait(poller, &(struct epoll_event){ 0 }, 1, 1) == 0, "epoll_wait");
	}
	threads_join(&threads);
	puts("all whole");
	return 0;
}

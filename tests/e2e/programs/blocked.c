/*
 * Usage: blocked CALL [restless]. Blocks in one system call, and prints how that ended. A second
 * thread prints "ready PID" once it blocks, and gives it what it waits for when the input ends.
 * With "restless", it first sends SIGCHLD again and again, which only a tracer would notice.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

#define LARGE (4 << 20)
#define HOUR 3600
#define BRIEF_MS 300

static int pipe_ends[2], socket_ends[2];
static unsigned char sent[LARGE], received[LARGE];
static bool is_restless;

PROBED long finished(long result)
{
	return result;
}

static long long now_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static long block_in_read(void)
{
	return read(pipe_ends[0], received, 1);
}

static long block_in_poll(void)
{
	return poll(&(struct pollfd){ .fd = pipe_ends[0], .events = POLLIN }, 1, HOUR * 1000);
}

static long block_in_select(void)
{
	fd_set set;
	FD_ZERO(&set);
	FD_SET(pipe_ends[0], &set);
	return select(pipe_ends[0] + 1, &set, NULL, NULL, &(struct timeval){ .tv_sec = HOUR });
}

static long wait_in_epoll(int timeout_ms)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);
	require(epoll_ctl(epoll, EPOLL_CTL_ADD, pipe_ends[0], &event) == 0, "epoll takes a pipe");
	return epoll_wait(epoll, &event, 1, timeout_ms);
}

static long block_in_epoll(void)
{
	return wait_in_epoll(HOUR * 1000);
}

static long time_out_in_epoll(void)
{
	return wait_in_epoll(BRIEF_MS);
}

static long wait_for_signal(struct timespec timeout)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	return sigtimedwait(&set, NULL, &timeout);
}

static long block_in_sigtimedwait(void)
{
	return wait_for_signal((struct timespec){ .tv_sec = HOUR });
}

static long time_out_in_sigtimedwait(void)
{
	return wait_for_signal((struct timespec){ .tv_nsec = BRIEF_MS * 1000000L });
}

static long time_out_in_nanosleep(void)
{
	return nanosleep(&(struct timespec){ .tv_nsec = BRIEF_MS * 1000000L }, NULL);
}

/* Only a handler ends this sleep, so the handler must have run when it does. */
static volatile sig_atomic_t is_handled;

static void handle(int number)
{
	is_handled = number;
}

static long block_in_nanosleep(void)
{
	long result = nanosleep(&(struct timespec){ .tv_sec = HOUR }, NULL);
	require(is_handled, "only the handler ends the sleep");
	return result;
}

static long wait_in_recv(struct timeval timeout)
{
	setsockopt(socket_ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
	return recv(socket_ends[0], received, 1, 0);
}

static long block_in_timed_recv(void)
{
	return wait_in_recv((struct timeval){ .tv_sec = HOUR });
}

/* The kernel counts this one in ticks, so it may come a little early. */
static long time_out_in_recv(void)
{
	return wait_in_recv((struct timeval){ .tv_usec = (BRIEF_MS + 20) * 1000L });
}

static long block_in_recv_waitall(void)
{
	require(write(socket_ends[1], sent, 1000) == 1000, "the first part is sent");
	long result = recv(socket_ends[0], received, 1001, MSG_WAITALL);
	require(memcmp(sent, received, 1000) == 0 && received[1000] == 'x', "the bytes arrive");
	return result;
}

static long block_in_write(void)
{
	return write(pipe_ends[1], sent, LARGE);
}

static struct iovec parts[] = { { sent, 100 },
	                        { sent + 100, LARGE / 2 },
	                        { sent + 100 + LARGE / 2, LARGE / 2 - 100 } };

static long block_in_writev(void)
{
	return writev(pipe_ends[1], parts, 3);
}

static long block_in_send(void)
{
	return send(socket_ends[1], sent, LARGE, 0);
}

static long block_in_sendmsg(void)
{
	return sendmsg(socket_ends[1], &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 3 }, 0);
}

static long block_in_sendfile(void)
{
	int file = memfd_create("sent", 0);
	require(write(file, sent, LARGE) == LARGE, "the file is written");
	return sendfile(socket_ends[1], file, &(off_t){ 0 }, LARGE);
}

static void feed_pipe(void)
{
	require(write(pipe_ends[1], "x", 1) == 1, "the pipe takes a byte");
}

static void feed_socket(void)
{
	require(write(socket_ends[1], "x", 1) == 1, "the socket takes a byte");
}

static void drain(int fd)
{
	for (long done = 0, count = 0; done < LARGE; done += count) {
		count = read(fd, received + done, LARGE - done);
		require(count > 0, "all bytes arrive");
	}
	require(memcmp(sent, received, LARGE) == 0, "the bytes arrive in order");
}

static void drain_pipe(void)
{
	drain(pipe_ends[0]);
}

static void drain_socket(void)
{
	drain(socket_ends[0]);
}

static void send_awaited_signal(void)
{
	kill(getpid(), SIGUSR1);
}

static void send_handled_signal(void)
{
	tgkill(getpid(), getpid(), SIGUSR2);
}

static const struct call {
	const char *name;
	long (*block)(void);
	void (*release)(void); /* none if the call times out */
} calls[] = {
	{ "read", block_in_read, feed_pipe },
	{ "poll", block_in_poll, feed_pipe },
	{ "select", block_in_select, feed_pipe },
	{ "epoll_wait", block_in_epoll, feed_pipe },
	{ "sigtimedwait", block_in_sigtimedwait, send_awaited_signal },
	{ "nanosleep", block_in_nanosleep, send_handled_signal },
	{ "timed_recv", block_in_timed_recv, feed_socket },
	{ "recv_waitall", block_in_recv_waitall, feed_socket },
	{ "write", block_in_write, drain_pipe },
	{ "writev", block_in_writev, drain_pipe },
	{ "send", block_in_send, drain_socket },
	{ "sendmsg", block_in_sendmsg, drain_socket },
	{ "sendfile", block_in_sendfile, drain_socket },
	{ "brief_epoll_wait", time_out_in_epoll, NULL },
	{ "brief_sigtimedwait", time_out_in_sigtimedwait, NULL },
	{ "brief_recv", time_out_in_recv, NULL },
	{ "brief_nanosleep", time_out_in_nanosleep, NULL },
};

static const struct call *call;
static _Atomic bool has_begun, has_ended;

static void await_sleep_of_main_thread(void)
{
	for (char text[512] = ""; !has_ended && !strstr(text, ") S "); usleep(1000)) {
		int fd = open("/proc/self/stat", O_RDONLY);
		if (has_begun)
			require(read(fd, text, sizeof text - 1) > 0, "the state can be read");
		close(fd);
	}
}

static void *assist(void *index)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	await_sleep_of_main_thread();
	for (int i = 0; is_restless && (call->release ? i < 5 : !has_ended); i++) {
		tgkill(getpid(), getpid(), SIGCHLD);
		usleep(10000);
	}
	printf("ready %d\n", getpid());
	fflush(stdout);

	char byte = 0;
	require(read(0, &byte, 1) == 0, "the input ends");
	if (call->release) {
		await_sleep_of_main_thread();
		call->release();
	}
	return index;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof calls / sizeof *calls; i++)
		if (strcmp(argv[1], calls[i].name) == 0)
			call = &calls[i];
	require(call != NULL, "the call is known");
	is_restless = argc > 2;
	for (long i = 0; i < LARGE; i++)
		sent[i] = i % 251;
	require(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0,
	        "there are channels");
	sigset_t awaited;
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &awaited, NULL);
	signal(SIGUSR2, handle);

	struct threads threads;
	threads_start(&threads, 1, assist);
	long long began = now_ms();
	has_begun = true;
	long result = call->block();
	int error = result < 0 ? errno : 0;
	has_ended = true;
	require(call->release || now_ms() - began >= BRIEF_MS, "the wait does not end early");
	threads_join(&threads);
	printf("result %ld, errno %d\n", finished(result), error);
	return 0;
}

#include "target/doorbell.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

struct doorbell {
	struct engine_shared *shared;
	/* The list is private, so that no target can steer the kernel's walk of it. */
	struct robust_list_head robust_head;
	struct robust_list robust_entry;
	pthread_t listener;
	int fd;
};

static void wake(uint32_t *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* A thread, since no call waits for a futex and a descriptor at once. */
static void *listen_for_rings(void *argument)
{
	struct doorbell *doorbell = argument;
	uint32_t *rings = &doorbell->shared->doorbell;
	for (;;) {
		uint32_t heard = __atomic_load_n(rings, __ATOMIC_SEQ_CST);
		eventfd_write(doorbell->fd, 1);
		syscall(SYS_futex, rings, FUTEX_WAIT, heard, NULL, NULL, 0);
	}
	return NULL;
}

static int own_gate(struct doorbell *doorbell)
{
	uint32_t *owner = &doorbell->shared->gate.owner;
	doorbell->robust_entry.next = &doorbell->robust_head.list;
	doorbell->robust_head.list.next = &doorbell->robust_entry;
	doorbell->robust_head.futex_offset =
		(long)((uintptr_t)owner - (uintptr_t)&doorbell->robust_entry);
	*owner = (uint32_t)gettid();
	return (int)syscall(SYS_set_robust_list, &doorbell->robust_head,
	                    sizeof doorbell->robust_head);
}

int doorbell_create(struct engine_shared *shared, struct doorbell **out, struct error *err)
{
	struct doorbell *doorbell = xcalloc(1, sizeof *doorbell);
	doorbell->shared = shared;
	doorbell->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	int failure =
		doorbell->fd < 0 || own_gate(doorbell) < 0
			? errno
			: pthread_create(&doorbell->listener, NULL, listen_for_rings, doorbell);
	if (failure) {
		close(doorbell->fd);
		free(doorbell);
		return error_set_errno(err, failure, "cannot set up the supervisor");
	}
	*out = doorbell;
	return 0;
}

int doorbell_fd(const struct doorbell *doorbell)
{
	return doorbell->fd;
}

void doorbell_hush(const struct doorbell *doorbell)
{
	eventfd_t rings;
	eventfd_read(doorbell->fd, &rings);
}

void doorbell_answer(struct engine_thread *thread)
{
	if (__atomic_exchange_n(&thread->request, REQUEST_NONE, __ATOMIC_SEQ_CST) != REQUEST_NONE)
		wake(&thread->request);
}

void doorbell_abandon(const struct doorbell *doorbell)
{
	__atomic_store_n(&doorbell->shared->gate.owner, FUTEX_OWNER_DIED, __ATOMIC_SEQ_CST);
}

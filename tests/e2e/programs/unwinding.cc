// unwinding CASE ROUNDS: leaves functions in every way but by returning.
#include <atomic>
#include <csetjmp>
#include <cstring>
#include <execinfo.h>
#include <stdexcept>
#include <string>
#include <unistd.h>

#include "bystander.h"

namespace
{

constexpr int DEPTH = 5;
std::atomic<long> destroyed;
volatile bool is_waiting; // std::atomic is noexcept, which forbids cancellation
sigjmp_buf escape;

struct Guard {
	Guard() = default;
	Guard(const Guard &) = delete;
	Guard &operator=(const Guard &) = delete;
	~Guard()
	{
		destroyed++;
	}
};

} // namespace

extern "C" {

PROBED void descend(int levels, void (*bottom)())
{
	const Guard guard;
	if (levels)
		descend(levels - 1, bottom);
	else
		bottom();
}

PROBED int load(const int *address)
{
	return *address + 1; // NOLINT(clang-analyzer-core.NullDereference): it is meant to fault
}

PROBED long step(long value)
{
	return value + 1;
}
}

namespace
{

void throw_and_rethrow()
{
	try {
		descend(DEPTH, [] {
			try {
				descend(DEPTH, [] { throw std::runtime_error("thrown"); });
			} catch (...) {
				throw;
			}
		});
	} catch (const std::runtime_error &error) {
		require(error.what() == std::string("thrown"), "the message");
	}
}

// The unwinder starts from the saved PC, which must be the program's own.
void throw_from_fault()
{
	handle(
		SIGSEGV, [](int, siginfo_t *, void *) { throw 1; }, SA_NODEFER);
	try {
		descend(DEPTH, [] { KEEP(load(nullptr)); });
	} catch (int) {
		return;
	}
	require(false, "the exception");
}

void print_backtrace()
{
	descend(DEPTH, [] {
		void *frames[64];
		const int count = backtrace(frames, 64);
		for (int i = 0; i < count; i++)
			printf("%03lx ", reinterpret_cast<uintptr_t>(frames[i]) % 4096);
		puts("");
	});
}

void jump()
{
	if (!sigsetjmp(escape, 0))
		descend(DEPTH, [] { siglongjmp(escape, 1); });
}

void run_for_ever()
{
	is_waiting = true;
	for (long value = 0;;)
		value = step(value);
}

void block_for_ever()
{
	static int ends[2];
	char byte;
	require(ends[1] || !pipe(ends), "pipe");
	is_waiting = true;
	KEEP(read(ends[0], &byte, 1));
}

void disturb(void *(*run)(void *), void (*how)(pthread_t), long result)
{
	struct threads threads;
	is_waiting = false;
	threads_start(&threads, 1, run);
	while (!is_waiting)
		usleep(50);
	how(threads.ids[0]);
	require(threads_join(&threads) == result, "how the thread ended");
}

template <void (*bottom)()> void *cancellable(void *)
{
	descend(DEPTH, bottom);
	return nullptr;
}

template <void (*bottom)()> void cancel()
{
	disturb(
		cancellable<bottom>, [](pthread_t thread) { pthread_cancel(thread); },
		reinterpret_cast<long>(PTHREAD_CANCELED));
}

void run_cancellably()
{
	// NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): it is the point
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
	run_for_ever();
}

template <void (*bottom)()> void jump_from_handler()
{
	handle(
		SIGUSR1, [](int, siginfo_t *, void *) { siglongjmp(escape, 1); }, 0);
	disturb(
		[](void *) -> void * {
			if (!sigsetjmp(escape, 1))
				descend(DEPTH, bottom);
			descend(DEPTH, [] { KEEP(getppid()); });
			return nullptr;
		},
		[](pthread_t thread) { pthread_kill(thread, SIGUSR1); }, 0);
}

const struct {
	const char *name;
	void (*run)();
} cases[] = {
	{ "rethrow", throw_and_rethrow },
	{ "throw-from-fault", throw_from_fault },
	{ "backtrace", print_backtrace },
	{ "longjmp", jump },
	{ "longjmp-from-work", jump_from_handler<run_for_ever> },
	{ "longjmp-from-read", jump_from_handler<block_for_ever> },
	{ "cancel-work", cancel<run_cancellably> },
	{ "cancel-read", cancel<block_for_ever> },
};

} // namespace

int main(int argc, char **argv)
{
	const long rounds = number_argument(argc, argv, 2, 0);
	for (const auto &known : cases)
		for (long round = 0; !strcmp(argv[1], known.name) && goes_on(round, rounds);
		     round++)
			known.run();
	printf("destroyed %ld\n", destroyed.load());
}

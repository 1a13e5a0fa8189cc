// What compilers make of cold paths, switches, computed gotos, exceptions, signals and IFUNCs.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <unistd.h>
#include <unwind.h>

#ifdef __clang__
#define PROBED extern "C" __attribute__((noinline))
#else
#define PROBED extern "C" __attribute__((noipa))
#endif

static volatile int sink;

PROBED __attribute__((cold)) void complain(int n)
{
	sink = n;
}

PROBED int fib(int n)
{
	int result = n < 2 ? n : fib(n - 1) + fib(n - 2);
	sink = result;
	return result;
}

PROBED int has_cold_exit(int n)
{
	if (n % 3 == 0) {
		complain(n);
		complain(n + 1);
		return sink;
	}
	return n * 2;
}

PROBED int switches(int n)
{
	int total = 0;
	switch (n % 7) {
	case 0:
		total += sink;
		// fall through
	case 1:
		total += n * 3;
		// fall through
	case 2:
		return total ^ n;
	case 3:
		return has_cold_exit(n * 3 + 1);
	case 4:
		complain(n);
		return 4;
	case 5:
		return n / 5;
	default:
		return -n;
	}
}

PROBED int by_difference(int n)
{
	static const int offsets[] = { static_cast<int>((char *)&&one - (char *)&&one),
		                       static_cast<int>((char *)&&two - (char *)&&one),
		                       static_cast<int>((char *)&&three - (char *)&&one) };
	goto *((char *)&&one + offsets[n % 3]);
one:
	n++;
two:
	n *= 2;
three:
	return n;
}

struct Noisy {
	~Noisy()
	{
		puts("unwound");
	}
};

PROBED int throws(int n)
{
	Noisy noisy;
	if (n % 2)
		throw n;
	return n;
}

PROBED int catches(int n)
{
	try {
		return throws(n);
	} catch (int thrown) {
		return -thrown;
	}
}

PROBED int first_choice(int n)
{
	return n + 1;
}

PROBED int second_choice(int n)
{
	return n + 2;
}

PROBED int (*choose())(int)
{
	return sink ? first_choice : second_choice;
}

extern "C" int chosen(int) __attribute__((ifunc("choose")));

static _Unwind_Reason_Code count_frame(_Unwind_Context *, void *count)
{
	++*static_cast<int *>(count);
	return _URC_NO_REASON;
}

static sigjmp_buf escape;

static void on_signal(int signal)
{
	int frames = 0;
	_Unwind_Backtrace(count_frame, &frames);
	printf("%d frames\n", frames);
	if (signal == SIGUSR2)
		siglongjmp(escape, 1);
}

static void *sleeps(void *)
{
	Noisy noisy;
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	printf("%d\n", fib(static_cast<int>(strtol(argv[argc - 1], nullptr, 10))));
	for (int i = 0; i < 42; i++)
		printf("%5d %+d %x %.2f %d\n", has_cold_exit(i), switches(i), by_difference(i),
		       catches(i) / 3.0, chosen(i));
	signal(SIGUSR1, on_signal);
	signal(SIGUSR2, on_signal);
	raise(SIGUSR1);
	if (sigsetjmp(escape, 1) == 0) // NOLINT(cert-err52-cpp)
		raise(SIGUSR2);
	pthread_t thread;
	pthread_create(&thread, nullptr, sleeps, nullptr);
	usleep(20000);
	pthread_cancel(thread);
	return pthread_join(thread, nullptr);
}

/* A library for symbol_host.c. Each build defines OWN(name) to give some names a suffix. */
#include <unistd.h>

#ifndef OWN
#define OWN(name) name
#endif

int in_every_plugin = 1, OWN(table)[16];
__thread int OWN(per_thread) = 7;
static volatile int private_counter;

int OWN(function)(void);
int OWN(function)(void)
{
	return private_counter++;
}

#ifdef __GLIBC__
typedef int implementation(void);

/* Only running it tells what it returns. */
static implementation *resolve(void)
{
	return getpid() > 0 ? OWN(function) : NULL;
}

int OWN(bound_ifunc)(void) __attribute__((ifunc("resolve")));
int OWN(unbound_ifunc)(void) __attribute__((ifunc("resolve")));

int OWN(call_ifuncs)(int both);
int OWN(call_ifuncs)(int both)
{
	return OWN(bound_ifunc)() + (both ? OWN(unbound_ifunc)() : 0);
}
#endif

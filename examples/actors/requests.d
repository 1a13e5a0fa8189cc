#!/usr/bin/env -S dscope -s
/*
 * Charges the work of all actors, on whichever thread, to the user whose request caused it.
 *
 *	cc -O2 -pthread -Iinclude -o build/actors examples/actors/main.c examples/actors/runtime.c
 *	dscope -s examples/actors/requests.d -c 'build/actors alice:report bob:memo ping alice:photo'
 */

#pragma D option quiet

actors$target:::process-spawn,
actors$target:::process-exit,
actors$target:::process-exit_signal,
actors$target:::process-unscheduled
/utag != ""/
{
	@events[utag, probename] = count();
}

syscall::write:entry
{
	@[utag] = sum(arg2);
}

END
{
	printf("\nWhat the runtime did for each user\n");
	printa("  %-10s %-20s %@6d\n", @events);
	printf("\nBytes written for each user, and for none\n");
	printa("  %-31s %@6d\n", @);
}

/* Where LTTng is installed, libcoreclr's constructors hand it the tracepoints, and it clears those
 * that no session has enabled. So their semaphores are raised again before the runtime starts. */
#include "adapter/dotnet/tracepoint.h"
#include "adapter/guest/guest.h"

FOR_TRACER struct {
	struct tracepoint *start, *end;
} tracepoints;

FOR_TRACER void at_start(struct hooked_call *call);

void at_start(struct hooked_call *call)
{
	(void)call;
	for (struct tracepoint *each = tracepoints.start; each < tracepoints.end; each++)
		each->semaphore = 1;
}

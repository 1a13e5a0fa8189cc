/* Usage: forger CLAUSE TEXT. Puts a well-formed record in its own ring, as if that clause had run
 * the script's first action on the text. */
#include <asm/prctl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/shared.h"
#include "abi/tables.h"
#include "common.h"

int main(int argc, char **argv)
{
	struct lane *lane = NULL;
	require(argc == 3, "usage");
	require(syscall(SYS_arch_prctl, ARCH_GET_GS, &lane) == 0 && lane, "there is a lane");
	const struct runtime_state *state = &((struct context *)lane - 1)->runtime;
	struct record_header *record = (void *)((char *)lane + state->layout.ring + lane->head);
	uint64_t *action = (uint64_t *)(record + 1);
	struct string *text = (struct string *)(action + 1);

	*action = 0;
	text->length = strlen(argv[2]);
	memcpy(text->text, argv[2], text->length);
	*record = (struct record_header){
		.time = state->last_time,
		.size = sizeof *record + sizeof *action + STRING_SIZE(text->length),
		.probe = PROBE_ID_END,
		.clause = number_argument(argc, argv, 1, 0),
	};
	shared_store(lane->head, lane->head + record->size);
	return 0;
}

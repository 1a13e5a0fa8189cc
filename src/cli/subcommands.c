#include "cli/subcommands.h"

const struct subcommand subcommands[] = {
	{ "profile", "[-F HZ] [-d SECONDS] [--wall] [-o FILE] {-p PID | -- COMMAND...}",
	  "samples stacks and prints the hottest functions; FILE ends in .svg, .folded or .pb.gz",
	  profile_main },
	{ "modules", "-p PID [--json]",
	  "lists what PID has loaded: name, relocation, unrelocated text start and size",
	  modules_main },
	{ "lookup", "-p PID {[MODULE`]NAME | 0xADDRESS}...",
	  "gives a symbol's address as dlsym would, or an address's symbol", lookup_main },
	{ "gen", "MANIFEST -o DIR [--lttng]",
	  "writes D and C for the events of an ETW manifest; with --lttng, they also go to LTTng",
	  gen_main },
	{ "doctor", "[-p PID]...",
	  "says what would stand in the way of tracing, here or in PID, and how to cure it",
	  doctor_main },
	{ 0 },
};

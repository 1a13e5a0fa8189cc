/* `dscope gen`: writes D and C for an event manifest. */
#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>

#include "cli/command.h"
#include "cli/subcommands.h"
#include "gen/manifest/generate.h"

enum {
	OPTION_LTTNG = OPTION_HELP + 1
};

int gen_main(int argc, char **argv)
{
	static const struct option long_flags[] = { { "help", no_argument, NULL, OPTION_HELP },
		                                    { "lttng", no_argument, NULL, OPTION_LTTNG },
		                                    { 0 } };
	const char *directory = "";
	bool lttng = false;
	for (int flag; (flag = getopt_long(argc, argv, "o:", long_flags, NULL)) != -1;) {
		if (flag == 'o')
			directory = optarg;
		else if (flag == OPTION_LTTNG)
			lttng = true;
		else
			return command_other_flag(flag);
	}
	if (optind != argc - 1 || !*directory)
		return command_misused("gen takes one manifest, and a directory after -o");
	struct error err;
	if (manifest_generate_into(directory, argv[optind], lttng, &err) < 0)
		return command_fail(&err);
	return 0;
}

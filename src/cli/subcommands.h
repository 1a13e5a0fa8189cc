/* `dscope NAME ...`. A subcommand is a file of this folder and a row of the table. */
#pragma once

struct subcommand {
	const char *name;
	const char *arguments; /* for the usage */
	const char *summary;   /* for --help: a sentence that goes on from the name */
	/* argv[0] is the program's name, for getopt's messages. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

/* The last has no name. */
extern const struct subcommand subcommands[];

int doctor_main(int argc, char **argv);
int gen_main(int argc, char **argv);
int profile_main(int argc, char **argv);
int lookup_main(int argc, char **argv);
int modules_main(int argc, char **argv);

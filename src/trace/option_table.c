#include "trace/option_table.h"

#include "area/area.h"
#include "output/format.h"

/* The help text follows the fixed arguments, and then any other fields by name. */
#define ROW(row_kind, row_name, member, shown, ...)                                                \
	{                                                                                          \
		.name = row_name, .kind = row_kind, .field = offsetof(struct options, member),     \
		.value = shown, .help = __VA_ARGS__                                                \
	}
#define FLAG(name, member, ...) ROW(OPTION_FLAG, name, member, NULL, __VA_ARGS__)
#define SIZE(name, member, ...) ROW(OPTION_SIZE, name, member, "SIZE", __VA_ARGS__)
#define NUMBER(name, member, ...) ROW(OPTION_NUMBER, name, member, "N", __VA_ARGS__)
#define RATE(name, member, ...) ROW(OPTION_INTERVAL, name, member, "RATE", __VA_ARGS__)
#define CHOICE(name, member, words, ...) ROW(OPTION_CHOICE, name, member, words, __VA_ARGS__)
#define LIST(name, member, shown, ...)                                                             \
	ROW(OPTION_LIST, name, member, shown, __VA_ARGS__, .latest = OPTION_ON_COMMAND_LINE)
#define NO_EFFECT(row_name, ...)                                                                   \
	{                                                                                          \
		.name = row_name, .kind = __VA_ARGS__                                              \
	}

#define EARLY .latest = OPTION_ON_COMMAND_LINE
#define DYNAMIC .latest = OPTION_AT_RUN_TIME

const struct option option_table[] = {
	CHOICE("adapters", adapters, "on|off",
	       "whether the probes that a runtime lacks are supplied (on)"),
	FLAG("agghist", tables.bars, "draw a bar for each row of an aggregation", DYNAMIC),
	FLAG("aggpack", tables.packed, "draw each histogram in one line", DYNAMIC),
	SIZE("aggsize", aggregation_size,
	     "each thread's room for aggregation keys (2m; 8m with stacks)", .least = 16,
	     .most = AREA_SIZE_MAX),
	FLAG("aggsortkey", tables.by_key, "sort aggregations by key, not by value", DYNAMIC),
	NUMBER("aggsortkeypos", tables.key_position, "the key that is compared first (0)", DYNAMIC),
	NUMBER("aggsortpos", tables.column_position,
	       "the aggregation that sorts a joint printa() (0)", DYNAMIC),
	FLAG("aggsortrev", tables.reversed, "sort aggregations in falling order", DYNAMIC),
	FLAG("aggzoom", tables.zoomed, "scale bars to the largest, not to their sum", DYNAMIC),
	ROW(OPTION_ATTRIBUTES, "amin", least_attributes, "A/B/C",
	    "refuse a clause that is less stable"),
	FLAG("argref", allows_unused_arguments, "allow arguments that the script does not use"),
	CHOICE("bufpolicy", buffer_policy, "switch|fill|ring",
	       "show all records, the first bufsize bytes, or the last (switch)"),
	SIZE("bufsize", buffer_size, "each thread's room for records (1m; 4m with stacks)",
	     .least = 64, .most = AREA_SIZE_MAX),
	FLAG("cpp", cpp.is_wanted, "as -C", EARLY),
	LIST("cppargs", cpp.arguments, "WORD", "one more argument for the preprocessor"),
	FLAG("cpphdrs", cpp.lists_headers, "as -H", EARLY),
	LIST("cpppath", cpp.programs, "PATH", "the preprocessor (cpp)"),
	FLAG("defaultargs", default_arguments, "a missing $1 is 0, and a missing $$1 is \"\""),
	LIST("define", cpp.arguments, "NAME", "as -D", .prefix = "-D"),
	FLAG("destructive", allows_destructive, "as -w"),
	FLAG("droptags", drop_tags, "show the DTRACEDROP_* tag of a drop"),
	SIZE("dynvarsize", variable_size, "room for associative arrays (4m)",
	     .most = AREA_SIZE_MAX),
	FLAG("empty", allows_empty, "allow a script with nothing in it", EARLY),
	FLAG("errtags", error_tags, "show the D_* tag of a compile error"),
	FLAG("flowindent", flow_indent, "as -F", DYNAMIC),
	CHOICE("follow", follow, "on|off", "whether children are traced too (on)"),
	LIST("incdir", cpp.arguments, "DIR", "as -I", .prefix = "-I"),
	NUMBER("jstackframes", jstack_frames, "most frames of a jstack() (512, up to 4096)"),
	LIST("libdir", library_directories, "DIR", "as -L"),
	ROW(OPTION_SIZE, "maxthreads", threads, "N", "most threads traced at once (4096)",
	    .most = 1 << 20),
	FLAG("nolibs", skips_libraries, "read no library directory"),
	NUMBER("nspec", speculations, "most speculations at a time (256)", .least = 1,
	       .most = 1 << 20),
	CHOICE("oformat", output_format, OUTPUT_FORMAT_WORDS,
	       "how stack-keyed aggregations are written (text)"),
	CHOICE("onexit", on_exit, "kill|detach",
	       "what becomes of a command that outlives the script (kill)"),
	CHOICE("overflow", overflow, "wait|drop",
	       "what a thread does when it has no room (-c: wait, -p: drop)"),
	FLAG("patchstats", patch_statistics,
	     "say how each module's sites were patched, and how many are left"),
	SIZE("printsize", print_size, "how much of a value print() shows (64k)", .most = 64 << 10,
	     DYNAMIC),
	FLAG("quiet", quiet, "as -q", DYNAMIC),
	FLAG("rawbytes", raw_bytes, "trace() shows each value as a hex dump", DYNAMIC),
	CHOICE("sampling", sampling, "cpu|wall",
	       "whether profile-N counts a thread's CPU time, or all its time (cpu)"),
	SIZE("scratchsize", scratch_size, "room for alloca() and copyin() in one clause (64k)",
	     .most = AREA_SIZE_MAX),
	CHOICE("seccomp", seccomp, "refuse|trust",
	       "a process whose filter cannot be read, and may kill it (refuse)"),
	SIZE("specsize", speculation_size, "each speculation's room for records (512k)",
	     .least = 32, .most = AREA_SIZE_MAX),
	ROW(OPTION_OPTIONAL_NUMBER, "stackindent", tables.stack_indent, "N",
	    "blanks before each frame of a stack (14)", DYNAMIC),
	CHOICE("stdc", cpp.dialect, "a|c|s|t", "s preprocesses as K&R C, the others as ISO C (a)",
	       EARLY),
	SIZE("strsize", string_size, "the longest string (256)", .least = 2, .most = 16 << 20),
	RATE("switchrate", switch_interval, "how often output appears, at least (20hz)", DYNAMIC),
	LIST("undef", cpp.arguments, "NAME", "as -U", .prefix = "-U"),
	NUMBER("ustackframes", ustack_frames, "most frames of a ustack() (512, up to 4096)"),
	FLAG("verbose", shows_code, "as -S"),
	ROW(OPTION_VERSION, "version", version, "N.N", "hide the routines that D gained later"),
	FLAG("zdefs", allows_no_match, "as -Z"),

	/* These tune a kernel, or parts of dtrace that dscope does not have. */
	NO_EFFECT("aggpercpu", OPTION_FLAG),
	NO_EFFECT("aggrate", OPTION_INTERVAL, DYNAMIC),
	NO_EFFECT("bpflog", OPTION_ANY),
	NO_EFFECT("bpflogsize", OPTION_SIZE),
	NO_EFFECT("btfpath", OPTION_ANY, EARLY),
	NO_EFFECT("bufresize", OPTION_CHOICE, .value = "auto|manual"),
	NO_EFFECT("cleanrate", OPTION_INTERVAL),
	NO_EFFECT("core", OPTION_ANY),
	NO_EFFECT("cpu", OPTION_NUMBER),
	NO_EFFECT("ctfpath", OPTION_ANY, EARLY),
	NO_EFFECT("ctypes", OPTION_ANY),
	NO_EFFECT("debug", OPTION_ANY),
	NO_EFFECT("disasm", OPTION_ANY),
	NO_EFFECT("dtypes", OPTION_ANY),
	NO_EFFECT("evaltime", OPTION_CHOICE, .value = "exec|preinit|postinit|main"),
	NO_EFFECT("grabanon", OPTION_ANY),
	NO_EFFECT("iregs", OPTION_NUMBER, .least = 1, .most = 8),
	NO_EFFECT("jstackstrsize", OPTION_ANY),
	NO_EFFECT("kdefs", OPTION_ANY),
	NO_EFFECT("knodefs", OPTION_ANY),
	NO_EFFECT("late", OPTION_CHOICE, .value = "dynamic|static"),
	NO_EFFECT("lazyload", OPTION_ANY),
	NO_EFFECT("ldpath", OPTION_ANY, EARLY),
	NO_EFFECT("linkmode", OPTION_CHOICE, .value = "dynamic|kernel|static"),
	NO_EFFECT("linknommap", OPTION_ANY),
	NO_EFFECT("linktype", OPTION_CHOICE, .value = "dof|elf"),
	NO_EFFECT("lockmem", OPTION_ANY),
	NO_EFFECT("maxframes", OPTION_NUMBER),
	NO_EFFECT("modpath", OPTION_ANY, EARLY),
	NO_EFFECT("noresolve", OPTION_ANY),
	NO_EFFECT("pcapsize", OPTION_SIZE),
	NO_EFFECT("pgmax", OPTION_NUMBER),
	NO_EFFECT("preallocate", OPTION_SIZE),
	NO_EFFECT("procfspath", OPTION_ANY, EARLY),
	NO_EFFECT("pspec", OPTION_ANY),
	NO_EFFECT("quietresize", OPTION_ANY, DYNAMIC),
	NO_EFFECT("stackframes", OPTION_NUMBER),
	NO_EFFECT("statusrate", OPTION_INTERVAL),
	NO_EFFECT("strip", OPTION_ANY),
	NO_EFFECT("syslibdir", OPTION_ANY),
	NO_EFFECT("temporal", OPTION_ANY),
	NO_EFFECT("tree", OPTION_ANY),
	NO_EFFECT("tregs", OPTION_NUMBER, .least = 1),
	NO_EFFECT("udefs", OPTION_ANY),
	NO_EFFECT("unodefs", OPTION_ANY),
	{ 0 },
};

/* The predefined names that are declared in D. The views of a process rest on the facts of
 * abi/facts.h; a member without a translation is one that DTrace does not translate either. */
#include "lang/predefined.h"

#include <string.h>

#include "base/alloc.h"

static const char psinfo[] =
	"typedef struct psinfo {"
	"	int pr_nlwp; pid_t pr_pid, pr_ppid, pr_pgid, pr_sid;"
	"	uid_t pr_uid, pr_euid; gid_t pr_gid, pr_egid;"
	"	uintptr_t pr_addr; size_t pr_size, pr_rssize; uint64_t pr_ttydev;"
	"	string pr_fname, pr_psargs; int pr_wstat, pr_argc; uintptr_t pr_argv, pr_envp;"
	"	char pr_dmodel; int pr_taskid, pr_projid, pr_poolid, pr_zoneid;"
	"} psinfo_t;"
	"translator psinfo_t < struct __task *T > {"
	"	pr_nlwp = __fact(__THREADS, (long)T);"
	"	pr_pid = __fact(__PID, (long)T);"
	"	pr_ppid = __fact(__PPID, (long)T);"
	"	pr_pgid = __fact(__PGID, (long)T);"
	"	pr_sid = __fact(__SID, (long)T);"
	"	pr_uid = __fact(__UID, (long)T);"
	"	pr_euid = __fact(__EUID, (long)T);"
	"	pr_gid = __fact(__GID, (long)T);"
	"	pr_egid = __fact(__EGID, (long)T);"
	"	pr_addr = __fact(__PID, (long)T);"
	"	pr_ttydev = __fact(__TERMINAL, (long)T);"
	"	pr_fname = __fact_text(__NAME, (long)T);"
	"	pr_psargs = __fact_text(__ARGS, (long)T);"
	"	pr_argc = __fact(__ARGC, (long)T);"
	"	pr_argv = __fact(__ARGV, (long)T);"
	"	pr_envp = __fact(__ENVP, (long)T);"
	"	pr_dmodel = 2;"
	"	pr_wstat = 0; pr_taskid = 0; pr_projid = 0; pr_poolid = 0; pr_zoneid = 0;"
	"};";

static const char lwpsinfo[] =
	"typedef struct lwpsinfo {"
	"	int pr_flag, pr_lwpid; uintptr_t pr_addr;"
	"	char pr_state, pr_sname, pr_nice, pr_oldpri, pr_cpu;"
	"	int pr_pri; string pr_name; int pr_onpro, pr_bindpro, pr_bindpset;"
	"} lwpsinfo_t;"
	"inline char __state[char S] = S == 'R' ? 2 : S == 'Z' || S == 'X' ? 3 :"
	"	S == 'T' || S == 't' ? 4 : 1;"
	"translator lwpsinfo_t < struct __task *T > {"
	"	pr_flag = __fact(__FLAGS, (long)T);"
	"	pr_lwpid = __fact(__TID, (long)T);"
	"	pr_addr = __fact(__TID, (long)T);"
	"	pr_state = __state[__fact(__STATE, (long)T)];"
	"	pr_sname = __fact(__STATE, (long)T);"
	"	pr_pri = 100 + __fact(__PRIORITY, (long)T);"
	"	pr_name = __fact_text(__THREAD_NAME, (long)T);"
	"	pr_onpro = __fact(__CPU, (long)T);"
	"	pr_bindpro = -1; pr_bindpset = -1;"
	"};";

static const char fileinfo[] = "typedef struct fileinfo {"
			       "	string fi_name, fi_dirname, fi_pathname; int64_t fi_offset;"
			       "	string fi_fs, fi_mount; int fi_oflags;"
			       "} fileinfo_t;"
			       "translator fileinfo_t < struct __file *F > {"
			       "	fi_name = __fact_text(__FILE_NAME, (long)F);"
			       "	fi_dirname = __fact_text(__FILE_DIRECTORY, (long)F);"
			       "	fi_pathname = __fact_text(__FILE_PATH, (long)F);"
			       "	fi_offset = __fact(__FILE_OFFSET, (long)F);"
			       "	fi_fs = __fact_text(__FILE_SYSTEM, (long)F);"
			       "	fi_mount = __fact_text(__FILE_MOUNT, (long)F);"
			       "	fi_oflags = __fact(__FILE_FLAGS, (long)F);"
			       "};";

/* As the kernel lays it out. */
static const char siginfo[] = "typedef struct siginfo {"
			      "	int si_signo, si_errno, si_code;"
			      "	union {"
			      "		struct {"
			      "			pid_t si_pid; uid_t si_uid;"
			      "			union { int si_status, si_int; void *si_ptr; };"
			      "		};"
			      "		struct { long si_band; int si_fd; };"
			      "		void *si_addr;"
			      "	};"
			      "} siginfo_t;";

static const struct {
	const char *name, *text;
} declarations[] = {
	{ "psinfo_t", psinfo },
	{ "lwpsinfo_t", lwpsinfo },
	{ "fileinfo_t", fileinfo },
	{ "siginfo_t", siginfo },
	{ "cpuinfo_t", "typedef struct cpuinfo { int cpu_id, cpu_pset; } cpuinfo_t;"
	               "translator cpuinfo_t < struct __cpu *C > {"
	               "	cpu_id = (long)C; cpu_pset = 0;"
	               "};" },
	{ "__psinfo",
	  "inline psinfo_t *__psinfo[long T] = xlate <psinfo_t *> ((struct __task *)T);" },
	{ "__lwpsinfo",
	  "inline lwpsinfo_t *__lwpsinfo[long T] = xlate <lwpsinfo_t *> ((struct __task *)T);" },
	{ "curpsinfo", "inline psinfo_t *curpsinfo = xlate <psinfo_t *> ((struct __task *)0);" },
	{ "curlwpsinfo",
	  "inline lwpsinfo_t *curlwpsinfo = xlate <lwpsinfo_t *> ((struct __task *)0);" },
	{ "curcpu", "inline cpuinfo_t *curcpu = xlate <cpuinfo_t *> ((struct __cpu *)cpu);" },
	{ "fds", "inline fileinfo_t fds[int F] = xlate <fileinfo_t> ((struct __file *)F);" },
	{ "execargs", "inline string execargs = __fact_text(__ARGS, 0);" },
	{ "cwd", "inline string cwd = __fact_text(__CWD, 0);" },
	{ "root", "inline string root = __fact_text(__ROOT, 0);" },
	{ "zonename", "inline string zonename = \"global\";" },
	{ "pset", "inline int pset = 0;" },
	{ "struct in_addr", "struct in_addr { in_addr_t s_addr; };" },
	{ "struct in6_addr", "struct in6_addr { union { uint8_t u6_addr8[16]; "
	                     "uint16_t u6_addr16[8]; uint32_t u6_addr32[4]; } in6_u; };" },
	{ "in6_addr_t", "typedef struct in6_addr in6_addr_t;" },
	{ "struct iovec", "struct iovec { void *iov_base; size_t iov_len; };" },
	{ "struct timespec", "struct timespec { time_t tv_sec; long tv_nsec; };" },
	{ "struct timeval", "struct timeval { time_t tv_sec; long tv_usec; };" },
	{ "timespec_t", "typedef struct timespec timespec_t;" },
	{ "timestruc_t", "typedef struct timespec timestruc_t;" },
	/* gcc's own types, which the system's headers use. */
	{ "__builtin_va_list", "typedef struct { unsigned gp_offset, fp_offset; "
	                       "void *overflow_arg_area, *reg_save_area; } __builtin_va_list[1];" },
	{ "__int128_t",
	  "typedef struct { long halves[2]; } __attribute__((aligned(16))) __int128_t;" },
	{ "__uint128_t", "typedef __int128_t __uint128_t;" },
	{ "_Float32", "typedef float _Float32;" },
	{ "_Float32x", "typedef double _Float32x;" },
	{ "_Float64", "typedef double _Float64;" },
	{ "_Float64x", "typedef long double _Float64x;" },
	{ "_Float128", "typedef long double _Float128;" },
};

const char *predefined_name_at(size_t index)
{
	return index < ARRAY_LENGTH(declarations) ? declarations[index].name : NULL;
}

const char *predefined_declaration(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(declarations); i++)
		if (strcmp(declarations[i].name, name) == 0)
			return declarations[i].text;
	return NULL;
}

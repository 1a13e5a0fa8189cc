/* nameable STEP...: gets to mark() and look() in ways that are hard to name. The steps are:
 *
 *   load PATH, memfd PATH   calls mark() from a library, and unloads that
 *   generated N             calls mark() from the Nth piece of generated code
 *   sh COMMAND              runs it; $PPID is this process
 *   shapes                  shows look() odd addresses, and calls mark() from odd places
 *   fork                    the child takes the other steps
 *   wait                    prints "ready", and waits for a line */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define GENERATED ((char *)0x10000000)

enum {
	PIECE_SIZE = 0x100,
	PIECES = 16
};

typedef void caller(void (*callee)(void));

/* Two functions without symbols follow `sizeless`, and only the second has an unwind entry. */
__asm__(".text\n"
        ".type sizeless, @function\n"
        "sizeless: ret\n"
        ".Lbare: ret\n"
        ".Lnameless: .cfi_startproc\n nop; nop; ret\n .cfi_endproc\n"
        ".type ends_in_call, @function\n"
        "ends_in_call: .cfi_startproc\n push %rax\n .cfi_def_cfa_offset 16\n call mark\n"
        ".cfi_endproc\n .size ends_in_call, . - ends_in_call\n"
        ".type neighbour, @function\n"
        "neighbour: .cfi_startproc\n .cfi_def_cfa_offset 16\n pop %rax\n .cfi_def_cfa_offset 8\n"
        "ret\n .cfi_endproc\n .size neighbour, . - neighbour\n");

#define ADDRESS_OF(label)                                                                          \
	({                                                                                         \
		const char *address;                                                               \
		__asm__("lea " label "(%%rip), %0" : "=r"(address));                               \
		address;                                                                           \
	})

void ends_in_call(void);

PROBED void mark(void)
{
	static volatile int marks;
	marks++;
}

PROBED void look(const char *what, const void *address)
{
	static volatile int looks;
	KEEP(what);
	KEEP(address);
	looks++;
}

PROBED __attribute__((cold)) void seldom(void)
{
	static volatile int times;
	times++;
}

PROBED void split(int is_rare)
{
	if (is_rare) {
		seldom();
		mark();
	}
	KEEP(is_rare);
}

static void shapes(void)
{
	look("sizeless", ADDRESS_OF("sizeless"));
	look("bare", ADDRESS_OF(".Lbare"));
	look("nameless", ADDRESS_OF(".Lnameless"));
	look("inside", ADDRESS_OF(".Lnameless") + 2);
	look("plt", ADDRESS_OF("strverscmp@PLT") + 1);
	look("vdso",
	     dlsym(dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD), "__vdso_clock_gettime"));
	look("number", (void *)0x1234);
	ends_in_call();
	split(1);
}

static void load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	require(library != NULL, path);
	((caller *)dlsym(library, "enter"))(mark);
	dlclose(library);
}

static void load_from_memory(const char *path)
{
	char name[32];
	int file = open(path, O_RDONLY), memory = memfd_create("plugin", 0);
	require(sendfile(memory, file, NULL, 1 << 30) > 0, path);
	snprintf(name, sizeof name, "/proc/self/fd/%d", memory);
	load(name);
	close(memory);
	close(file);
}

static void generated(long piece)
{
	/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
	static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
	if (mmap(GENERATED, (size_t)PIECES * PIECE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
	         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == GENERATED)
		for (long i = 0; i < PIECES; i++)
			memcpy(GENERATED + i * PIECE_SIZE, code, sizeof code);
	((caller *)(GENERATED + piece * PIECE_SIZE))(mark);
}

static void await_line(void)
{
	char line[16];
	puts("ready");
	fflush(stdout);
	KEEP(fgets(line, sizeof line, stdin));
}

static void run_shell(const char *command)
{
	int status = 1;
	if (fork() == 0)
		_exit(execl("/bin/sh", "sh", "-c", command, (char *)NULL));
	require(wait(&status) > 0 && status == 0, command);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i];
		if (!strcmp(step, "load"))
			load(argv[++i]);
		else if (!strcmp(step, "memfd"))
			load_from_memory(argv[++i]);
		else if (!strcmp(step, "generated"))
			generated(number_argument(argc, argv, ++i, 0));
		else if (!strcmp(step, "sh"))
			run_shell(argv[++i]);
		else if (!strcmp(step, "shapes"))
			shapes();
		else if (!strcmp(step, "wait"))
			await_line();
		else if (!strcmp(step, "fork") && fork() > 0)
			return wait(NULL) < 0;
	}
	return 0;
}

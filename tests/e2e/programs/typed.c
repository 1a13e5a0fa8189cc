/* Probes whose types are in notes. It fires its own, and then those of typed_library.c: of one
 * that it is linked with, and of one that an argument names. With "wait" as its last argument, it
 * first waits for a line. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../../include/dscope/detail/sdt.h"

DSCOPE_SDT_NOTE("enum color { RED, GREEN = 5 };"
                "typedef struct item { char *Name; double Weight; } item_t;"
                "struct order { int Count; item_t *Items; struct order *Next; };"
                "typedef struct summary { string name; } summary_t;"
                "provider shop {"
                "  probe scalars(int8_t, uint16_t, int, uint64_t, enum color);"
                "  probe numbers(double, float);"
                "  probe texts(char *, string);"
                "  probe order__placed(int id, struct order *order);"
                "  probe swapped(int a, item_t *b) : (summary_t *b, long a);"
                "};");
/* Another scope, with the names in other meanings. */
DSCOPE_SDT_NOTE("typedef struct item { char *Name; double Weight; } item_t;"
                "typedef short Count; struct twice { int a; };"
                "provider shop { probe item(item_t *); probe opaque(void *);"
                "probe named(real_t, char *); };");
DSCOPE_SDT_NOTE("struct twice { long b; };"
                "provider shop { probe self(const handle_t, big_t n, ns::Box<int, 2> *, "
                "const secret_t *s, struct hidden *, void (*)(int, ...)); };");
__asm__(".rept 1000\n" DSCOPE_SDT_NOTE_TEXT("provider shop { probe bare(void); };") "\n.endr");
#ifdef EXTRA_NOTE
DSCOPE_SDT_NOTE(EXTRA_NOTE);
#endif

DSCOPE_SDT_SEMAPHORE(shop_semaphore);
#define FIRE(name, ...) DSCOPE_SDT_SITE("shop", name, shop_semaphore, __VA_ARGS__)

struct item {
	const char *name;
	double weight;
};

struct order {
	int count;
	struct item *items;
	struct order *next;
};

void library_fire(void) __attribute__((weak));

static void fire(void)
{
	static struct item items[] = { { "apple", 0.5 }, { "pear", 1.25 } };
	static struct order order = { 2, items, &order };
	FIRE("scalars", (int8_t)-1, (uint16_t)65535, -3, UINT64_MAX, 5);
	FIRE("numbers", 2.5, -0.75F);
	FIRE("texts", items[0].name, items[1].name);
	FIRE("order__placed", 7, &order);
	FIRE("swapped", 8, &items[1]);
	FIRE("item", &items[0]);
	FIRE("opaque", &order);
	FIRE("named", 1.5, items[0].name);
	FIRE("self", (short)-2, UINT64_MAX, &order, &order, &order, &order);
	FIRE("undeclared", -4);
	DSCOPE_SDT_SITE("shop", "bare", shop_semaphore);
}

/* From a memfd, so that no path leads to it. */
static void *load(const char *path)
{
	char bytes[4096];
	FILE *file = fopen(path, "r");
	int fd = memfd_create("late.so", 0);
	if (!file)
		return NULL;
	for (size_t size = sizeof bytes; size == sizeof bytes && !feof(file) && !ferror(file);) {
		size = fread(bytes, 1, sizeof bytes, file);
		if (write(fd, bytes, size) < 0)
			break;
	}
	fclose(file);
	snprintf(bytes, sizeof bytes, "/proc/self/fd/%d", fd);
	return dlopen(bytes, RTLD_NOW | RTLD_LOCAL);
}

int main(int argc, char **argv)
{
	void *late = argc > 1 ? load(argv[1]) : NULL;
	if (strcmp(argv[argc - 1], "wait") == 0) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	fire();
	if (library_fire)
		library_fire();
	if (late)
		((void (*)(void))dlsym(late, "library_fire"))();
	return 0;
}

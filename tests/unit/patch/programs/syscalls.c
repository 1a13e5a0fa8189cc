/* Makes assorted system calls on one thread. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
	struct stat status;
	char line[16];
	for (int i = 0; i < 10; i++) {
		FILE *file = fopen("/dev/zero", "r");
		if (!file)
			return 1;
		printf("%zu %d\n", fread(line, 1, sizeof line, file), stat("/", &status));
		fclose(file);
		fflush(stdout);
		nanosleep(&(struct timespec){ .tv_nsec = 1 }, NULL);
		syscall(SYS_getppid);
	}
	return 0;
}

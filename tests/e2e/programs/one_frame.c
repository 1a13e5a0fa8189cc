/* A library whose one frame has the size that it is built with. */
#include <unistd.h>

#ifndef FRAME_SIZE
#define FRAME_SIZE 8
#endif

void relay(void (*function)(void))
{
	char frame[FRAME_SIZE];
	function();
	getppid();
	__asm__ volatile("" : : "r"(frame) : "memory");
}

/* Tunes malloc for a process that soon needs megabytes. In a virtual machine a page fault takes
 * microseconds, and one huge page costs a sixth of the small ones that it stands for. */
#pragma once

/* For a process that has one thread so far, and will not fork. */
void heap_prefer_huge_pages(void);

/* The same for one block from malloc, if it is large. Best before its pages are first touched. */
void heap_prefer_huge_pages_for(void *block);

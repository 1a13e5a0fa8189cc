/* A library that uses tags. */
#include <dscope/probe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* More than glibc has to spare for a library that needs a fixed offset from the thread pointer. */
__thread char ballast[65536];

void plugin_set(const char *text)
{
	ballast[0]++;
	dscope_tag_set(text);
}

const char *plugin_get(void)
{
	return dscope_tag_get();
}

#ifdef __cplusplus
}
#endif

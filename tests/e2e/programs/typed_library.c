/* A library whose probe has a struct that differs between two versions. */
#include "../../../include/dscope/detail/sdt.h"

#ifdef SECOND_VERSION
#define MEMBERS long flags, size;
#else
#define MEMBERS long size;
#endif

struct parcel {
	MEMBERS
};

#define DECLARATIONS                                                                               \
	struct parcel {                                                                            \
		MEMBERS                                                                            \
	};                                                                                         \
	provider post                                                                              \
	{                                                                                          \
		probe sent(struct parcel *, int, double);                                          \
	};

DSCOPE_SDT_NOTE(DSCOPE_SDT_STRING(DECLARATIONS));
DSCOPE_SDT_SEMAPHORE(post_semaphore);

void library_fire(void)
{
	static struct parcel parcel = { .size = 42 };
	DSCOPE_SDT_SITE("post", "sent", post_semaphore, &parcel, -1, 0.5);
}

/* What the front end's files of this folder share. */
#pragma once

#include "abi/stack.h"
#include "base/map.h"
#include "names/names.h"
#include "names/parcel.h"

/* A process's /tmp. */
struct folder {
	int fd;
	uint64_t device, inode;
};

struct names {
	struct names_options options;
	struct arena arena;
	struct map said; /* the subjects of notices */
	uint64_t round;  /* counts the calls of names_refresh */

	VEC(struct native_file *) files; /* by number; some are NULL */
	struct map native_frames;        /* by word */
	struct map interpreted_frames;   /* by the id of their text */

	struct map processes;    /* by number */
	struct map last_holders; /* of each map file's name */
	VEC(struct folder) folders;
};

/* names.c. Only the first notice on a subject is passed on. */
void names_notice(struct names *names, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void names_take_parcels(struct names *names);

/* native.c */
void native_take(struct names *names, const struct parcel *parcel, struct cursor contents, int fd);
void native_name(struct names *names, uint64_t word, struct frame_name *out);
/* Whether the name of any of the run's modules begins so. */
bool native_has_module(const struct names *names, const char *prefix);
void native_deinit(struct names *names);

/* generated.c */
void generated_take_folder(struct names *names, int fd);
void generated_take_process(struct names *names, const struct parcel *parcel);
void generated_name(struct names *names, uint64_t word, uint64_t image, struct frame_name *out);
void generated_deinit(struct names *names);

/* A return address belongs to the call before it, which may be its function's last instruction. */
static inline uint64_t address_to_name(uint64_t word, uint64_t address)
{
	return frame_is_exact(word) ? address : address - 1;
}

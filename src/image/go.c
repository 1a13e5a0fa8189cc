/* Tells Go's code from the C code that may be linked with it. */
#include "image/internal.h"

static struct image_go read_go(struct image *image)
{
	struct image_go go = { 0 };
	struct image_symbol start, end, preemption;
	if (!image_holds_go(image) || !image_find_symbol(image, "runtime.text", &start) ||
	    !image_find_symbol(image, "runtime.etext", &end))
		return go;
	go.text = (struct image_range){ start.address, end.address };
	/* The suffix came with Go 1.17, as did arguments in registers. */
	go.uses_registers = image_find_symbol(image, "runtime.asyncPreempt.abi0", &preemption);
	if (go.uses_registers || image_find_symbol(image, "runtime.asyncPreempt", &preemption))
		go.preemption = image_function_at(image, preemption.address);
	return go;
}

const struct image_go *image_go(struct image *image)
{
	if (!image->has_read_go)
		image->go = read_go(image);
	image->has_read_go = true;
	return &image->go;
}

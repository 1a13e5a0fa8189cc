#include "output/histogram.h"

#include "abi/program.h"

#define BAR_WIDTH 40

struct scale {
	unsigned __int128 total; /* of the counts' magnitudes */
	int left, right;         /* columns on each side of the axis */
};

static uint64_t magnitude(int64_t count)
{
	return count < 0 ? -(uint64_t)count : (uint64_t)count;
}

static struct scale scale_for(const int64_t *counts, size_t bucket_count)
{
	struct scale scale = { 0 };
	bool negative = false, positive = false;
	for (size_t i = 0; i < bucket_count; i++) {
		scale.total += magnitude(counts[i]);
		negative |= counts[i] < 0;
		positive |= counts[i] > 0;
	}
	if (negative)
		scale.left = positive ? BAR_WIDTH / 2 : BAR_WIDTH;
	scale.right = BAR_WIDTH - scale.left;
	return scale;
}

/* All of a bucket's line that follows its label. */
static void write_bar(struct writer *writer, const struct scale *scale, int64_t count)
{
	unsigned __int128 columns = count < 0 ? scale->left : scale->right;
	unsigned __int128 twice = scale->total ? 2 * columns * magnitude(count) / scale->total : 0;
	int length = (twice + 1) / 2;
	int left = count < 0 ? length : 0, right = length - left;
	write_repeated(writer, ' ', 1 + scale->left - left);
	write_repeated(writer, '@', left);
	write_text(writer, "|");
	write_repeated(writer, '@', right);
	write_repeated(writer, ' ', scale->right - right + 1);
	write_integer(writer, count, true, -9);
	write_text(writer, "\n");
}

void write_quantize(struct writer *writer, const int64_t *counts)
{
	struct scale scale = scale_for(counts, QUANTIZE_BUCKETS);
	int first = QUANTIZE_ZERO_BUCKET, last = QUANTIZE_ZERO_BUCKET;
	if (scale.total) {
		for (first = 0; !counts[first];)
			first++;
		for (last = QUANTIZE_BUCKETS - 1; !counts[last];)
			last--;
	}
	first -= first > 0;
	last += last < QUANTIZE_BUCKETS - 1;

	write_text(writer,
	           "\n           value  ------------- Distribution ------------- count    \n");
	for (int bucket = first; bucket <= last; bucket++) {
		write_integer(writer, quantize_label(bucket), true, 16);
		write_bar(writer, &scale, counts[bucket]);
	}
}

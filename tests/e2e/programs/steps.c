/* A function with the shapes that make single instructions hard to patch. */
#include "common.h"

struct shape {
	long sides;
	long (*area)(long size);
};

PROBED long square(long size)
{
	return size * size;
}

PROBED long walk(const struct shape *shape, long count)
{
	long sum = 0;
	for (long i = 0; i < count; i++) {
		switch (i % 7) {
		case 0:
			sum += shape->area(i);
			break;
		case 1:
			sum ^= square(sum & 15);
			break;
		case 2:
			sum -= shape->sides;
			break;
		case 3:
			sum *= 3;
			break;
		case 5:
			sum >>= 1;
			break;
		default:
			if (sum < -1000)
				__builtin_trap();
		}
	}
	return sum;
}

int main(void)
{
	const struct shape shape = { 4, square };
	for (long count = 0; count < 20; count += 9)
		printf("%ld\n", walk(&shape, count));
	return 0;
}

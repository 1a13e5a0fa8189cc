/* Functions with mangled names, and an exception that passes through one. */
#include <stdexcept>

#include "common.h"

namespace geometry
{
PROBED long area(long side)
{
	return side * side;
}

PROBED long area(long width, long height)
{
	return width * height;
}
} // namespace geometry

PROBED long checked(long n)
{
	if (n % 2)
		throw std::invalid_argument("odd");
	return n;
}

int main()
{
	long sum = geometry::area(2) + geometry::area(3) + geometry::area(4, 5);
	for (long i = 0; i < 10; i++) {
		try {
			sum += checked(i);
		} catch (const std::invalid_argument &) {
			sum += 1000;
		}
	}
	printf("%ld\n", sum);
	return 0;
}

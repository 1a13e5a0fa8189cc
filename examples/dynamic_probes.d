/* For dynamic_probes.py. Its probes do not exist when it starts, so this needs -Z. */

shop$target:::item-added
{
	printf("%-8s %5d\n", copyinstr(arg0), arg1);
}

shop$target:::paid
{
	printf("%-8s %5d\n", "total", arg0);
}

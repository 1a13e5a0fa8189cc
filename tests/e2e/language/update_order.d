/* A variable that the right side of += changes is read first. */
BEGIN
{
	i = 4;
	i += i++ * 10;
	printf("%d\n", i);
}

/* A script from before the subroutine may have declared its name. */
inline string copyinguid[int n] = lltostr(n);
BEGIN
{
	printf("%s\n", copyinguid[3]);
}

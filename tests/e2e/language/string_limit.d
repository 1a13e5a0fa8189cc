/* A string is cut at strsize. */
#pragma D option strsize=16

BEGIN
{
	text = strjoin("0123456789", "abcdefghij");
	printf("%s %d\n", text, strlen(text));
}

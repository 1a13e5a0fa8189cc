/* The text lasts as long as scratch memory does: here, through both clauses. */
BEGIN
{
	this->first = strtok(",,a,bc;;d;", ",");
	printf("%s\n", strtok(NULL, ",;"));
}

BEGIN
{
	printf("%s %s ", this->first, strtok(NULL, ";"));
	printf("%d %d %d\n", strtok(NULL, ";") == NULL, strtok(NULL, "") == NULL, strtok("", ",") == NULL);
}

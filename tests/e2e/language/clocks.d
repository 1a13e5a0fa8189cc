/* Time does not run backwards, and the date is after 2020. */
BEGIN
{
	this->first = timestamp;
	printf("%d %d\n", this->first > 0, timestamp >= this->first);
	printf("%d %d\n", walltimestamp / 1000000000 > 1577836800, cpu >= 0);
}

/* Brackets and quotes inside strings do not count. */
BEGIN
{
	j = "{ \"a\": \"x\\\"}\", \"ab\": [1, {\"c\": null}, [\"]\", -2.5e3]], \"e\": {}, \"f\": true }";
	printf("%s|%s|%s|%s\n", json(j, "a"), json(j, "ab[0]"), json(j, "ab[1]"), json(j, "ab[1].c"));
	printf("%s|%s|%s|%s\n", json(j, "ab[2][1]"), json(j, "e"), json(j, "f"), json("[4,5]", "[1]"));
	printf("%d %d %d ", json(j, "c") == NULL, json(j, "ab[3]") == NULL, json(j, "a.b") == NULL);
	printf("%d %d %d\n", json(j, "ab.c") == NULL, json("[]", "[0]") == NULL, json("", "a") == NULL);
	cut = "{\"a\": 1, \"b\": 23";
	printf("%s %d\n", json(cut, "a"), json(cut, "b") == NULL);
}

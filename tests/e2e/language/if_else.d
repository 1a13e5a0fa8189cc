/* if and else, and actions under a ?: that only the firing decides. */
BEGIN
{
	one = 1;
	zero = 0;
	printf("before ");
	if (one) {
		printf("then ");
		if (zero) {
			printf("never ");
		} else if (one > 1) {
			printf("nor this ");
		} else {
			printf("%s ", strjoin("inner ", "else"));
			@taken["else"] = count();
		}
		printf("still then ")
	} else {
		printf("never ");
		@taken["never"] = count();
	};
	if (zero) {} else {}
	printf("after\n");
}

/* An else belongs to the nearest if, and a condition is evaluated once. */
BEGIN
{
	if (one++ == 1)
		if (zero) printf("wrong\n"); else printf("nearest, %d\n", one);
}

/* A branch gives the condition's variable its type, and one that is not taken sets nothing. */
BEGIN
{
	if (self->depth == 0) {
		self->depth = 5;
	} else {
		this->unset = "set";
	}
	printf("%d '%s'\n", self->depth, this->unset);
}

BEGIN
{
	zero ? printf("wrong\n") : printf("second\n");
	one ? @taken["first"] = count() : 0;
	zero ? 0 : one ? (printf("a "), printf("comma\n")) : trace(1);
	printa("%s %@d\n", @taken);
}

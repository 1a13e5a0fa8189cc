#pragma D option nspec=2

BEGIN
{ kept = speculation(); lost = speculation(); printf("ids %d %d\n", kept, lost); }
BEGIN
{ speculate(kept); printf("kept %s\n", "first"); }
BEGIN
{ speculate(lost); printf("lost\n"); }
BEGIN
{ speculate(kept); printf("kept second\n"); }
BEGIN
{ printf("not speculative\n"); discard(lost); again = speculation(); }

/* An id is free at once, and holds nothing of its last use. */
BEGIN
{ speculate(again); printf("id %d again\n", again); }
BEGIN
{ commit(again); commit(kept); commit(kept); commit(0); }

/* Without a speculation, the rest is skipped. */
BEGIN
{ speculate(kept); reached = 1; }
BEGIN
{ speculate(0); reached = 2; }
BEGIN
{ speculate(-1); reached = 3; }
BEGIN
{ printf("reached %d\n", reached); }

/* Each run of statements between ifs counts as a clause. */
BEGIN
{
	this->id = speculation();
	if (this->id) {
		speculate(this->id);
		printf("in a branch\n");
	}
	printf("meanwhile\n");
	if (reached) {
		discard(this->id);
	} else {
		commit(this->id);
	}
	printf("done\n");
}

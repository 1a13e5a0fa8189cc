/* Pointers into the target are followed without copyin. */
struct numbers { int one; int rest[2]; char text[4]; };
struct open_ended { int one; int rest[1]; };

pid$target:a.out:here:entry
{
	this->p = (struct numbers *)arg2;
	printf("%d %d %s\n", this->p->one, this->p->rest[0], stringof(this->p->text));
	copy = *this->p;
	kept[1] = *this->p;
	seen[*this->p] = 5;
	printf("%d %d %d\n", copy.rest[1], kept[1].rest[1], seen[copy]);
	printf("%d %d\n", ((struct open_ended *)arg2)->rest[1], (long)&this->p->text - arg2);
}

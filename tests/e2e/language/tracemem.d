/* A dump of scratch memory, and a short one of the target's own. */
pid$target:a.out:here:entry
{
	this->buffer = alloca(16);
	copyinto(arg2, 16, this->buffer);
	tracemem(this->buffer, 16);
	tracemem(arg1, 6);
}

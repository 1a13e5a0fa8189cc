/* Copies can be read through any pointer type. */
pid$target:a.out:here:entry
{
	this->array = (int *)copyin(arg2, 16);
	printf("%d %d %d\n", *this->array, this->array[1], *(this->array + 2));
	printf("%s\n", stringof(copyin(arg1, 6)));
}

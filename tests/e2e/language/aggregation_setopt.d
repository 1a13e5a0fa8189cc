/* The order can change from one printa to the next. trunc goes by value whatever it is. */
BEGIN
{
	@["a"] = sum(3); @["b"] = sum(1); @["c"] = sum(2);
	printa("%s ", @);
	setopt("aggsortkey");
	printa("%s ", @);
	setopt("aggsortrev");
	trunc(@, 2);
	printa("%s ", @);
}

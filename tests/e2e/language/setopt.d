#pragma D option strsize=11

BEGIN
{
	@["a"] = sum(2);
	@["b"] = sum(1);
	printa("%s ", @);
	setopt("aggsortkey");
	printa("%s ", @);
	setopt("aggsortrev", "yes");
	printa("%s ", @);
	setopt("rawbytes");
	trace("ab");
	trace((short)0x4142);
	setopt("rawbytes", "off");
	trace("ab");
}

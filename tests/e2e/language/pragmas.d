#ident "a version"
#pragma once
#pragma D depends_on provider syscall
#pragma D option amin=Evolving/Evolving/Common
#pragma D attributes Evolving/Evolving/Common provider mine args
#pragma D attributes Evolving/Stable/Common SIX
inline int SIX = 6;
#pragma D binding "1.0" SIX

BEGIN
/SIX /
#line 100 "other.d"
2 == 3/
#pragma D option quiet
{
	printf("%d\n", SIX);
}

#pragma D option amin=Evolving/Evolving/Common
inline int N = 1;
#pragma D attributes Unstable/Stable/Common N
BEGIN /N/ {}

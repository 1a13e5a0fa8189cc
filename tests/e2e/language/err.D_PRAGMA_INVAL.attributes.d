int x;
#pragma D attributes Stable/Common x
BEGIN {}

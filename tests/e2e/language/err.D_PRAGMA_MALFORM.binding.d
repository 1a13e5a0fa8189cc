int x;
#pragma D binding x
BEGIN {}

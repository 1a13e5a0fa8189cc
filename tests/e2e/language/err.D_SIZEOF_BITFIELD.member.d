struct s { int m : 2; } v; BEGIN { n = sizeof (v.m); }

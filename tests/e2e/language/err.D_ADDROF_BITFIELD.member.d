struct s { int m : 2; } v; BEGIN { p = &v.m; }

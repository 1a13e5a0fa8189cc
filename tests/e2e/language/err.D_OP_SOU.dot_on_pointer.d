struct s { int m; } *p; BEGIN { p.m = 1; }

struct s { int m; } v; BEGIN { v.n = 1; }

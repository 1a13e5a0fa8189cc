struct s { int m; } v; BEGIN { v->m = 1; }

struct s { int m; } v; BEGIN { n = (int)v; }

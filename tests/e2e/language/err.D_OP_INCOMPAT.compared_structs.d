struct s { int m; } a, b; BEGIN { n = a == b; }

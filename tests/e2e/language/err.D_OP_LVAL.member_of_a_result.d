struct s { int m; } a, b; BEGIN { (pid ? a : b).m = 1; }

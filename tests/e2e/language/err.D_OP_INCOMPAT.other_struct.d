struct s { int m; } a; struct t { int m; } b; BEGIN { a = b; }

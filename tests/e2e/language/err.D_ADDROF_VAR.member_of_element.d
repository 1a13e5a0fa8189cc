struct s { int m; } a[int]; BEGIN { p = &a[0].m; }

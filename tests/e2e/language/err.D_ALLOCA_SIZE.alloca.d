BEGIN { alloca(65537); }

BEGIN { bcopy_string("x", alloca(1), 1); }

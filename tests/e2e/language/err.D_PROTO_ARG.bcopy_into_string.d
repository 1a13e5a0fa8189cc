BEGIN { s = "text"; bcopy("x", s, 1); }

proc:::exec* { trace(args[0]); }

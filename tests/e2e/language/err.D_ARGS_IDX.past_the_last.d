proc:::exit { trace(args[1]); }

BEGIN { speculate(1); @[1] = count(); }

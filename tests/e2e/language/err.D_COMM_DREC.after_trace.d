BEGIN { if (pid) { trace(1); commit(2); } }

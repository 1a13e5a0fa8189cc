syscall::write:entry { trace(args[pid]); }

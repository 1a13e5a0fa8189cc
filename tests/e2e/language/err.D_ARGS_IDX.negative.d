syscall::write:entry { trace(args[-1]); }

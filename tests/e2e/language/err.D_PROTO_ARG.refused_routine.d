BEGIN { mutex_owned("lock"); }

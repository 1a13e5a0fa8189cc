BEGIN { mutex_owned(arg0); }

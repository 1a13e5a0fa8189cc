BEGIN { inet_ntoa6((int *)arg0); }

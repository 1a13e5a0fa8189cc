struct s *p; BEGIN { n = p->m; }

"""The benchmark's rows. Each is a function that reports figures and goals, and is listed in its
module's ROWS. Its docstring is its title, and its name selects it on the command line."""

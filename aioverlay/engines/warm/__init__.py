"""`aioverlay serve`: one process keeps engines in memory, and this user's other processes run them through a socket."""

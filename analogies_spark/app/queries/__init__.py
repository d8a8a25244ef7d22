"""Questions about a finished run. They never write to its location."""

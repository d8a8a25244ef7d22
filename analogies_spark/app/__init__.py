"""Layer 1: the command line, the stage runner and the questions asked of a finished run."""

"""The five stages. Each module has READS, `has_work` and `run`, and meets the others only through tables.

The runner reruns a stage whose settings or inputs have changed. `has_work` adds the stage's own reasons,
and `run` returns the details that are stored with its row of `runs`.
"""

"""The main job: from papers or a table of scores to a map, and the commands that work on one."""

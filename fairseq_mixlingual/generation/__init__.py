"""The search, its steps, its caches, and the engines that run it."""

"""The project around the log: its folders, what git knows of its code, and saving files in it."""

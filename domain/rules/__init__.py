"""The rules that bind live commands, a module for each subject. `decide` is their one entrance."""

"""The commands, by subject. `batonlog x` is the function `x_command`."""

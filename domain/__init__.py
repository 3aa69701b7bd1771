"""Events, commands and the rules between them. No I/O and no clock."""

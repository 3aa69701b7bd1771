"""What git can tell about the project's code."""

"""What runs on an agent's every tool call, on the standard library alone. It only posts to the inbox."""

"""What should worry the owner of a run. `table.py` lists the findings."""

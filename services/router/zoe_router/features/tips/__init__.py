"""Notes from the workspace as tips, and fixes that an agent makes from them."""

"""Support vector machines, and the searches that tune them."""

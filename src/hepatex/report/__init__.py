"""HTML, JSON and tables from a finished study."""

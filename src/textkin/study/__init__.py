"""Reports, the label audit, and the comparison of methods."""

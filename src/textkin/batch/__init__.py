"""Labels files of any size: to one output, to a folder that can be resumed, or on a cluster."""

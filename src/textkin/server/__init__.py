"""The HTTP service: predictions, explanations, metrics and a page to try them on."""

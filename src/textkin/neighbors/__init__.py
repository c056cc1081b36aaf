"""One exact top-k index, and the rules that decide a class from its output."""
